import { isSet, type KeyPath, formatKeyPath, valueAt } from "../../data/values";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { RESERVED_TAG_PREFIX, RESERVED_TAGS } from "../../manifests/kinds/node-class";
import { listAt, type Manifest, mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import { type ObjectViolation, objectRule, type Rule } from "../rule";

export const nodeClasses = (manifests: readonly Manifest[]): Manifest[] => manifestsOfKind(manifests, "NodeClass");

/** Each selector field, and the keys that one of its terms can select by. */
const SELECTOR_KEYS = {
  subnetSelectorTerms: ["id", "tags"],
  podSubnetSelectorTerms: ["id", "tags"],
  securityGroupSelectorTerms: ["id", "name", "tags"],
  podSecurityGroupSelectorTerms: ["id", "name", "tags"],
  capacityReservationSelectorTerms: ["id", "tags"],
};

function* selectorViolations(nodeClass: Manifest): Iterable<ObjectViolation> {
  for (const [field, selectorKeys] of Object.entries(SELECTOR_KEYS)) {
    const terms = listAt(nodeClass, ["spec", field]);
    const keysByTerm = terms.map((term) => selectorKeys.filter((selectorKey) => isSet(term, selectorKey)));
    // The API server refuses a mixed term only when every term is mixed in the same way.
    const isRefused = ["id", "name"].some((selectorKey) =>
      keysByTerm.every((each) => each.length > 1 && each.includes(selectorKey)),
    );
    for (const [index, termKeys] of keysByTerm.entries()) {
      const path = ["spec", field, index];
      const messagePrefix = `${objectTitleOf(nodeClass)}: ${formatKeyPath(path)} has`;
      if (termKeys.length === 0)
        yield { path, message: `${messagePrefix} nothing to select by.`, fix: `give ${selectorKeys.join(" or ")}.` };
      if (termKeys.length > 1) {
        const fix = "keep one, or make a term of each: a class takes what any term matches.";
        yield {
          path,
          message: `${messagePrefix} ${termKeys.join(" and ")}.`,
          fix,
          severity: isRefused ? "error" : "warning",
        };
      }
      const tags = Object.entries(mapAt(nodeClass, [...path, "tags"]));
      if (tags.length > 20) yield { path, message: `${messagePrefix} more than 20 tags.`, fix: "use fewer." };
      for (const [key] of tags.filter((pair) => pair.includes(""))) {
        const fix = 'give both. The value "*" matches any.';
        yield { path: [...path, "tags", key], message: `${messagePrefix} a tag with an empty key or value.`, fix };
      }
    }
  }
}

type Conflict = [isBroken: unknown, path: KeyPath, rule: string];

function interfaceConflicts(nodeClass: Manifest): Conflict[] {
  const interfacesPath = ["advancedNetworking", "networkInterfaces"];
  const networkInterfaces = listAt(nodeClass, ["spec", ...interfacesPath]);
  const isPublic = valueAt(nodeClass.object, ["spec", "advancedNetworking", "associatePublicIPAddress"]) === true;
  const hasHugePages = listAt(nodeClass, ["spec", "advancedCompute", "hugepages", "pages"]).length > 0;
  const conflictsPerInterface = networkInterfaces.flatMap((_, index): Conflict[] => {
    const path = [...interfacesPath, index];
    const networkInterface = mapAt(nodeClass, ["spec", ...path]);
    const isEfa = networkInterface.interfaceType === "efa-only";
    const secondarySettingCount = [
      networkInterface.secondaryIPv4Count,
      networkInterface.secondaryIPv4PrefixCount,
    ].filter(Boolean).length;
    return [
      [
        isEfa && networkInterface.networkCardIndex === 0 && networkInterface.deviceIndex === 0,
        path,
        "the first device of card 0 cannot be efa-only",
      ],
      [secondarySettingCount > 1, path, "an interface takes secondary addresses or prefixes, not both"],
      [
        secondarySettingCount && (isEfa || networkInterface.networkCardIndex),
        path,
        "secondary addresses are for card 0, and not for efa-only",
      ],
      [isEfa && hasHugePages, path, "efa-only interfaces do not go with hugepages.pages"],
    ];
  });
  return [
    ...conflictsPerInterface,
    [
      isPublic && networkInterfaces.length > 1,
      interfacesPath,
      "a node with several interfaces cannot have a public address",
    ],
  ];
}

function nodeClassConflicts(nodeClass: Manifest): Conflict[] {
  const spec = mapAt(nodeClass, ["spec"]);
  const pidsLimitPath = ["advancedCompute", "kubelet", "podPidsLimit"];
  const hugePagesPath = ["advancedCompute", "hugepages", "pages"];
  const pidsLimit = valueAt(spec, pidsLimitPath);
  const sizes = listAt(nodeClass, ["spec", ...hugePagesPath]).map((page) => valueAt(page, ["size"]));
  const placementGroupSelector = spec.placementGroupSelector;
  return [
    [spec.role && spec.instanceProfile, ["instanceProfile"], "role and instanceProfile exclude each other"],
    [
      isSet(spec, "podSubnetSelectorTerms") !== isSet(spec, "podSecurityGroupSelectorTerms"),
      [spec.podSubnetSelectorTerms ? "podSubnetSelectorTerms" : "podSecurityGroupSelectorTerms"],
      "podSubnetSelectorTerms and podSecurityGroupSelectorTerms go together",
    ],
    [
      placementGroupSelector && isSet(placementGroupSelector, "name") === isSet(placementGroupSelector, "id"),
      ["placementGroupSelector"],
      "a placement group is chosen by exactly one of name and id",
    ],
    [
      typeof pidsLimit === "number" && pidsLimit >= 0 && pidsLimit < 100,
      pidsLimitPath,
      "podPidsLimit is -1, or at least 100",
    ],
    [new Set(sizes).size < sizes.length, hugePagesPath, "each size of huge page may appear once"],
    ...interfaceConflicts(nodeClass),
  ];
}

export const nodeClassRules: Rule[] = [
  objectRule(nodeClasses, {
    id: "nodeclass-role-absent",
    severity: "warning",
    about: "The EKS guide requires `role` or `instanceProfile`, though some of AWS's own samples have neither.",
    *check(nodeClass) {
      const { spec } = nodeClass.object;
      if (!spec || isSet(spec, "role") || isSet(spec, "instanceProfile")) return;
      const message = `${objectTitleOf(nodeClass)} has neither role nor instanceProfile. The EKS guide requires one.`;
      yield { path: ["spec"], message, fix: "add `role: ${node_role_name}`." };
    },
  }),
  objectRule(nodeClasses, {
    id: "nodeclass-role-arn",
    severity: "error",
    about: "`role` is a role's name, not its ARN.",
    *check(nodeClass) {
      const [, name] = /^arn:.*\/(.+)$/.exec(textAt(nodeClass, ["spec", "role"]) ?? "") ?? [];
      const message = `${objectTitleOf(nodeClass)} gives an ARN as its role. EKS would look for a role of that name.`;
      if (name) yield { path: ["spec", "role"], message, fix: `write ${name}.` };
    },
  }),
  objectRule(nodeClasses, {
    id: "selector-invalid",
    severity: "error",
    about: "A selector term chooses in one way: by id, by name, or by up to 20 tags with keys and values.",
    check: selectorViolations,
  }),
  objectRule(nodeClasses, {
    id: "nodeclass-conflict",
    severity: "error",
    about: "Some settings of a NodeClass need or exclude each other.",
    *check(nodeClass) {
      for (const [, path, rule] of nodeClassConflicts(nodeClass).filter(([isBroken]) => isBroken)) {
        const message = `${objectTitleOf(nodeClass)} breaks a rule of Auto Mode: ${rule}.`;
        yield { path: ["spec", ...path], message, fix: `change or remove ${formatKeyPath(path)}.` };
      }
    },
  }),
  objectRule(nodeClasses, {
    id: "tag-reserved",
    severity: "error",
    about: "A NodeClass may not set the tags that EKS puts on instances itself.",
    *check(nodeClass) {
      for (const key of Object.keys(mapAt(nodeClass, ["spec", "tags"]))) {
        if (key && !key.startsWith(RESERVED_TAG_PREFIX) && !RESERVED_TAGS.includes(key)) continue;
        const message = `${objectTitleOf(nodeClass)} sets the tag "${key}", which EKS does not allow.`;
        yield { path: ["spec", "tags", key], message, fix: "remove it. EKS tags its instances itself." };
      }
    },
  }),
];
