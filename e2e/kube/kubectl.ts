import { execFile } from "node:child_process";
import { stripVTControlCharacters } from "node:util";

export const NAMESPACE = "warehouse";

/** Rejects with what the program printed. The namespace comes first, so that a caller can name another. */
function run(program: string, args: readonly string[], input = ""): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, ["--namespace", NAMESPACE, ...args], { maxBuffer: 2 ** 26 }, (error, stdout) =>
      error ? reject(new Error(stripVTControlCharacters(error.message))) : resolve(stdout.trim()),
    );
    child.stdin!.on("error", () => undefined).end(input);
  });
}

export const kubectl = (...args: string[]) => run("kubectl", args);
export const helm = (...args: string[]) => run("helm", args);

export function applyText(manifests: string, ...flags: string[]): Promise<string> {
  return run("kubectl", ["apply", "--filename=-", ...flags], manifests);
}

/** `helm install` or `helm upgrade` of the chart, which returns when the release is ready. */
export function deploy(
  verb: "install" | "upgrade",
  release: string,
  values: object = {},
  program = "helm",
): Promise<string> {
  return run(
    program,
    [verb, release, "charts/damson", "--wait", "--timeout=10m", "--values=-"],
    JSON.stringify(values),
  );
}

export function field(object: string, path: string): Promise<string> {
  return kubectl("get", object, `--output=jsonpath={${path}}`);
}

/** The keys of all these Secrets, decoded. */
export async function secretData(...names: string[]): Promise<Record<string, string>> {
  const found = JSON.parse(await kubectl("get", "secrets", ...names, "--output=json"));
  const entries = (found.items ?? [found]).flatMap(({ data }) => Object.entries(data));
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
}

export function createSecret(name: string, stringData: Record<string, string>): Promise<string> {
  return applyText(JSON.stringify({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData }));
}

/** The names of a cluster's pods or claims of one role. */
export async function namesOf(kind: "pods" | "pvc", cluster: string, role: string): Promise<string[]> {
  const selector = `--selector=damsondb.io/cluster=${cluster},damsondb.io/role=${role}`;
  return (await kubectl("get", kind, selector, "--output=jsonpath={.items[*].metadata.name}")).split(" ");
}

/** Reads like "5 Settled": the settled count, and the reason of `Ready` for the current spec. */
export async function stateOf(cluster: string): Promise<string> {
  const { metadata, status } = JSON.parse(await kubectl("get", `damsoncluster/${cluster}`, "--output=json"));
  const ready = status.conditions?.find(({ type }: { type: string }) => type === "Ready");
  return `${status.segments} ${ready?.observedGeneration === metadata.generation ? ready.reason : "Unseen"}`;
}

export function readyMessage(cluster: string): Promise<string> {
  return field(`damsoncluster/${cluster}`, '.status.conditions[?(@.type=="Ready")].message');
}

export async function loseVolume(pod: string) {
  await kubectl("delete", `pvc/data-${pod}`, "--wait=false");
  await kubectl("delete", `pod/${pod}`);
}

/** Under the restricted profile, and with the claim "backups", whose volume is DAMSON_KUBE_FOLDER. */
export async function prepareNamespace(): Promise<void> {
  await applyText(JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } }));
  const profile = ["enforce", "warn"].map((mode) => `pod-security.kubernetes.io/${mode}=restricted`);
  await kubectl("label", "namespace", NAMESPACE, ...profile);
  await applyText(`
    apiVersion: v1
    kind: List
    items:
      - apiVersion: v1
        kind: PersistentVolume
        metadata: { name: backups }
        spec: { capacity: { storage: 1Gi }, accessModes: [ReadWriteMany], hostPath: { path: ${process.env.DAMSON_KUBE_FOLDER} } }
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: { name: backups }
        spec: { storageClassName: "", volumeName: backups, accessModes: [ReadWriteMany], resources: { requests: { storage: 1Gi } } }`);
}

/** What one needs to see why a test failed. */
export async function describeEverything(): Promise<string> {
  const logs = ["--all-containers", "--prefix", "--tail=25", "--ignore-errors", "--max-log-requests=30"];
  const reports = await Promise.allSettled([
    kubectl("get", "damson,pods,pvc,jobs", "--output=wide"),
    kubectl("get", "damson", "--output=jsonpath={.items[*].status}"),
    kubectl("logs", "--selector=app.kubernetes.io/name in (damson,damson-operator)", ...logs),
  ]);
  return reports.map((report) => (report.status === "fulfilled" ? report.value : report.reason.message)).join("\n\n");
}
