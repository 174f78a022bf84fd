import { object, pod } from "../support/builders";
import { deployment, fits, groups, is, judge, pending, unknown, workload, ZONE } from "../support/fit";

const AUTO = "ebs.csi.eks.amazonaws.com";
const ADDON = "ebs.csi.aws.com";
const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
const user = pod("db", { volumes });
const claim = (spec: object = { storageClassName: "fast" }, name = "data") =>
  object("v1", "PersistentVolumeClaim", name, { spec: { accessModes: ["ReadWriteOnce"], ...spec } });
const storageClass = (provisioner: string, more = {}, metadata = {}) =>
  object(
    "storage.k8s.io/v1",
    "StorageClass",
    "fast",
    { provisioner, volumeBindingMode: "WaitForFirstConsumer", ...more },
    metadata,
  );
const volume = (name: string, zone: string) =>
  object("v1", "PersistentVolume", name, {
    spec: {
      csi: { driver: AUTO },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [is(`topology.${AUTO}/zone`, zone)] }] } },
    },
  });
const statefulSet = (replicas: number, more = {}) =>
  workload("StatefulSet", {}, { replicas, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: {} }], ...more });
const isDefault = { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } };

const addons = { "aws-ebs-csi-driver": {} };
const A = "ap-northeast-1a";
const C = "ap-northeast-1c";
const network = { zones: [A, C] };

test.each([ADDON, "kubernetes.io/aws-ebs"])("a claim on %s is Pending with only Auto Mode nodes", (driver) => {
  expect(judge(user, {}, [claim(), storageClass(driver)])).toEqual(pending(`on driver ${ADDON}`));
});

test("a claim on Auto Mode's driver is Pending with only node groups", () => {
  expect(judge(user, groups({ web: {} }, { addons }), [claim(), storageClass(AUTO)])).toEqual(
    pending(`on driver ${AUTO}`),
  );
});

test("in a mixed cluster, each driver picks its own nodes", () => {
  const mixed = { nodeGroups: { web: {} }, addons };
  expect(judge(user, mixed, [claim(), storageClass(AUTO)])).toEqual(fits("general-purpose"));
  expect(judge(user, mixed, [claim(), storageClass(ADDON)])).toEqual(fits("web"));
});

test("an unseen class, claim or driver is unknown, and on a live cluster the first two are missing", () => {
  expect(judge(user, {}, [claim()])).toEqual(unknown('StorageClass "fast"'));
  expect(judge(user)).toEqual(unknown('"data" is not in the manifests'));
  expect(judge(user, groups({ web: {} }), [claim(), storageClass(ADDON)])).toEqual(unknown("add aws-ebs-csi-driver"));
  expect(judge(user, {}, [claim()], { isLive: true })).toEqual(pending("does not exist"));
});

test("another driver counts once its add-on is on", () => {
  const efs = [claim(), storageClass("efs.csi.aws.com")];
  expect(judge(user, {}, efs)).toEqual(unknown("efs.csi.aws.com"));
  expect(judge(user, { addons: { "aws-efs-csi-driver": {} } }, efs)).toEqual(fits("general-purpose"));
});

test("a StatefulSet's claims take the default class", () => {
  expect(judge(statefulSet(3), {}, [storageClass(AUTO, {}, isDefault)])).toEqual(fits("general-purpose"));
  expect(judge(statefulSet(3), {}, [storageClass(ADDON, {}, isDefault)])).toEqual(pending(ADDON));
  expect(judge(statefulSet(3), {}, [storageClass(AUTO)])).toEqual(unknown("default StorageClass"));
});

test("a volume's zone and a class's topologies bind the pod", () => {
  const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: ["ap-northeast-1d"] }] }];
  const bound = claim({ volumeName: "pv" });
  expect(judge(user, { network }, [bound, volume("pv", A)])).toEqual(fits("general-purpose"));
  expect(judge(user, { network }, [bound, volume("pv", "ap-northeast-1d")])).toEqual(pending('PersistentVolume "pv"'));
  expect(judge(user, { network }, [claim(), storageClass(AUTO, { allowedTopologies })])).toEqual(pending("1d"));
});

test("each replica of a StatefulSet follows its own volume", () => {
  const made = (...zones: string[]) =>
    zones.flatMap((zone, index) => [claim({ volumeName: zone }, `data-web-${index}`), volume(zone, zone)]);
  expect(judge(statefulSet(2), { network }, made(A, C))).toEqual(fits("general-purpose"));
  expect(judge(statefulSet(2), { network }, made(A, "ap-northeast-1d"))).toEqual(pending('"data-web-1"'));
});

test("a replica follows its volume even if the earlier replicas have none yet", () => {
  const elsewhere = [claim({ volumeName: "pv" }, "data-web-2"), volume("pv", "ap-northeast-1d")];
  const objects = [...elsewhere, storageClass(AUTO, {}, isDefault)];
  expect(judge(statefulSet(3), { network }, objects)).toEqual(pending('"data-web-2"'));
  expect(judge(statefulSet(2), { network }, objects)).toEqual(fits("general-purpose"));
  expect(judge(statefulSet(2, { ordinals: { start: 1 } }), { network }, objects)).toEqual(pending('"data-web-2"'));
  expect(judge(statefulSet(3, { ordinals: { start: 3 } }), { network }, objects)).toEqual(fits("general-purpose"));
});

test("a volume that binds at once may land in a zone that the pod refuses", () => {
  const early = [claim(), storageClass(AUTO, { volumeBindingMode: "Immediate" })];
  expect(judge(user, { network }, early)).toEqual(fits("general-purpose"));
  expect(judge(pod("db", { volumes, nodeSelector: { [ZONE]: A } }), { network }, early)).toEqual(unknown("every zone"));
});

test("replicas cannot count on sharing a ReadWriteOnce claim", () => {
  expect(judge(deployment(2, { volumes }), {}, [claim(), storageClass(AUTO)])).toEqual(unknown("second node"));
});
