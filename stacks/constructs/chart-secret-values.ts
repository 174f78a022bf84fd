import type { TerraformCondition, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { mapScalars, type KeyPath, formatKeyPath, valueAt } from "../../src/data/values";
import { outermostListPath, secretPlaceholder, type SecretValue } from "../../src/eks/secrets";
import { recordOnce, terraformName } from "../hcl/blocks";
import { addressOf, type Expr, tf } from "../hcl/expression";
import { Component } from "./component";
import { listLiveObjects } from "./guards/live-objects";
import type { SecretReader } from "./secret-reader";

export interface ChartSecretValuesProps {
  /** The name of the release. */
  name: string;
  namespace: string;
  /** The chart's values, with a placeholder for each secret value. */
  values: object;
  secretValues: readonly SecretValue[];
  reader: SecretReader;
  /** What the last deploy of this chart wrote as its summary, or an empty object. */
  deployed: Expr;
}

const SECRET_IN_NOTES_MESSAGE = [
  "Chart %s prints the secret value %s in its NOTES.txt, which Terraform would keep in the state.",
  "Declare a Secret under `secrets`, and give the chart its name.",
].join("\n");

const PENDING_UPGRADE_MESSAGE = [
  "An upgrade of chart %s did not finish, and Terraform would now read its secret values into the state.",
  "Run `npx ekstack recover`, which rolls it back, and deploy again.",
].join("\n");

const RELEASE_DRIFT_MESSAGE = [
  "Release %s was changed outside Terraform, and the upgrade that undoes this would not send its secret values.",
  "Deploy with `ekstack deploy`, or with -replace=%s.",
].join("\n");

/**
 * Sends the secret values of a release through the write-only `set_wo`. The provider sends them only if
 * `set_wo_revision` has increased, and any other upgrade would install the placeholders. So every upgrade must increase
 * it.
 */
export class ChartSecretValues extends Component {
  /** Changes when one of the values is rotated. */
  readonly versionsHash: Expr;
  private readonly settings: object[];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ChartSecretValuesProps,
  ) {
    super(scope, id);
    const { name, values, secretValues, reader } = props;
    const settings = new Map<string, object>();
    // The provider replaces a list as a whole, so the other items of such a list are sent too.
    for (const listPath of secretValues
      .flatMap(({ path }) => [outermostListPath(path) ?? []])
      .filter(({ length }) => length)) {
      mapScalars(valueAt(values, listPath), (value, itemPath) => {
        const key = helmSetKey([...listPath, ...itemPath]);
        settings.set(
          key,
          typeof value === "string" ? helmStringSetting(key, value) : { name: key, value: String(value) },
        );
      });
    }
    const versions = secretValues.map(({ path, source }) => {
      const key = helmSetKey(path);
      const secret = reader.read(
        terraformName("chart", name, "values", key),
        ["charts", name, "values", ...path],
        source,
      );
      settings.set(key, helmStringSetting(key, secret.value));
      return secret.version;
    });
    this.settings = [...settings.values()].map((setting) => ({ type: "auto", ...setting }));
    this.versionsHash = reader.hashOfVersions(`chart:${name}`, versions);
  }

  /** The preconditions of the release. `notes` is its NOTES.txt, as rendered with the placeholders. */
  preconditions(notes: Expr): TerraformCondition[] {
    return [this.conditionOnNotes(notes), this.conditionOnPendingUpgrade()];
  }

  /**
   * Refuses the plan while an upgrade is pending. Until an upgrade with `set_wo` has succeeded, the provider reads the
   * values of the newest revision into the state, secrets included. A refused plan saves no state.
   */
  private conditionOnPendingUpgrade(): TerraformCondition {
    const { name, namespace, deployed: deployedSummary } = this.props;
    const query = {
      kind: "Secret",
      apiVersion: "v1",
      namespace,
      labels: `owner=helm,name=${name},status=pending-upgrade`,
    };
    const queries = tf`{for key, query in ${{ pending: query }} : key => query
      if try(${deployedSummary}.secret_revision, null) == null}`;
    const id = terraformName("chart", name, "pending");
    const pendingReleaseSecrets = listLiveObjects(this, id, queries);
    return this.conditionFor(
      id,
      tf`[for read in ${pendingReleaseSecrets} : format(${PENDING_UPGRADE_MESSAGE}, ${name}) if length(read.objects) > 0]`,
    );
  }

  private conditionOnNotes(notes: Expr): TerraformCondition {
    const { name, secretValues } = this.props;
    const errorMessages = secretValues.map(({ path, source }) => {
      const placeholder = secretPlaceholder(source);
      const isPrinted = tf`strcontains(${notes}, ${placeholder}) || strcontains(${notes}, base64encode(${placeholder}))`;
      return tf`${isPrinted} ? format(${SECRET_IN_NOTES_MESSAGE}, ${name}, ${formatKeyPath(path)}) : ""`;
    });
    return this.conditionFor(terraformName("chart", name, "notes"), tf`${errorMessages}`);
  }

  /** Adds the secret values to the release, and returns their revision. `inputs` are the release's other arguments. */
  addTo(release: TerraformResource, inputs: object): Expr {
    const { name, deployed: deployedSummary } = this.props;
    const lastRevision = tf`try(${deployedSummary}.secret_revision, 0)`;
    // The timestamp keeps the revision increasing even if the summary of the last deploy is lost.
    const nextRevision = tf`max(tonumber(formatdate("YYYYMMDDhhmmss", plantimestamp())), ${lastRevision} + 1)`;
    const inputsHash = tf`sha256(jsonencode(${[inputs, this.versionsHash]}))`;
    const revisionRecord = recordOnce(this, `chart_revision_${terraformName(name)}`, nextRevision, [inputsHash]);
    const revision = tf`${revisionRecord}.input`;
    release.addOverride("set_wo", tf`${this.settings}`);
    release.addOverride("set_wo_revision", revision);
    // Only the notes of the chart itself are checked for secret values.
    release.addOverride("render_subchart_notes", false);

    // This `terraform_data` record is replaced whenever the release is upgraded, and then holds the time of this plan.
    const upgradeRecord = recordOnce(this, `chart_upgraded_${terraformName(name)}`, tf`plantimestamp()`);
    const secretsSentCondition = {
      condition: tf`self.input != plantimestamp() || ${revision} != ${lastRevision}`.text,
      errorMessage: tf`format(${RELEASE_DRIFT_MESSAGE}, ${name}, ${addressOf(revisionRecord)})`.text,
    };
    upgradeRecord.lifecycle = {
      ...upgradeRecord.lifecycle,
      replaceTriggeredBy: [addressOf(release)],
      postcondition: [secretsSentCondition],
    };
    return revision;
  }
}

/** Returns the path in the syntax of `helm --set`. */
function helmSetKey(path: KeyPath): string {
  return formatKeyPath(path.map((key) => (typeof key === "string" ? key.replace(/[\\.,=[]/g, "\\$&") : key)));
}

/**
 * Returns a `set_wo` entry for a string, escaped because Helm splits a value at commas and reads a brace as a list.
 * Without the final comma, Helm drops an empty value.
 */
function helmStringSetting(key: string, value: string | Expr): object {
  return { name: key, type: "string", value: tf`format("%s,", replace(${value}, ${"/[\\\\,{]/"}, ${"\\$0"}))` };
}
