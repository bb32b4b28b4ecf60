/** The combinations of fields that kubectl refuses. Only the context in use is checked. */
import { printable } from "../errors.ts";
import { type ExecConfig, type Selection, unusable, type User } from "./types.ts";

export const EXEC_V1 = "client.authentication.k8s.io/v1";
export const EXEC_V1BETA1 = "client.authentication.k8s.io/v1beta1";
const INTERACTIVE_MODES = ["Never", "IfAvailable", "Always"];

/** The exec plugins that took the place of the auth providers which kubectl has removed. */
const REPLACEMENTS = new Map([["gcp", "gke-gcloud-auth-plugin"], ["azure", "kubelogin"]]);

function* clusterProblems({ cluster }: Selection): Generator<string> {
  if (cluster["certificate-authority"] && cluster["certificate-authority-data"]) {
    yield "has both certificate-authority and certificate-authority-data";
  }
}

function* execProblems(exec: ExecConfig): Generator<string> {
  if (!exec.command) {
    yield "has an exec plugin with no command";
  }
  if (exec.apiVersion !== EXEC_V1 && exec.apiVersion !== EXEC_V1BETA1) {
    yield `has an exec plugin whose apiVersion is not "${EXEC_V1}" or "${EXEC_V1BETA1}"`;
  }
  if (exec.env?.some((variable) => !variable.name)) {
    yield "has an exec plugin with a variable that has no name";
  }
  const needsMode = exec.apiVersion === EXEC_V1 || exec.interactiveMode !== undefined;
  if (needsMode && !INTERACTIVE_MODES.includes(exec.interactiveMode ?? "")) {
    yield `has an exec plugin whose interactiveMode is not one of ${INTERACTIVE_MODES.join(", ")}`;
  }
}

function* certificateProblems(user: User): Generator<string> {
  if (user["client-certificate"] && user["client-certificate-data"]) {
    yield "has both client-certificate and client-certificate-data";
  }
  if (user["client-key"] && user["client-key-data"]) {
    yield "has both client-key and client-key-data";
  }
  if (!user["client-key"] && !user["client-key-data"]) {
    yield "has a client certificate but no client-key or client-key-data";
  }
}

function* userProblems({ user }: Selection): Generator<string> {
  if (user["client-certificate"] || user["client-certificate-data"]) {
    yield* certificateProblems(user);
  }
  if (user.token && (user.username || user.password)) {
    yield "has both a token and a username or password";
  }
  if (user.tokenFile && user.username) {
    yield "has both a tokenFile and a username";
  }
  if (user.exec && user["auth-provider"]) {
    yield "has both an exec plugin and an auth-provider";
  }
  if (user.exec) {
    yield* execProblems(user.exec);
  }
  const hasExtra = Object.keys(user["as-user-extra"] ?? {}).length > 0;
  if (!user.as && (user["as-uid"] || user["as-groups"]?.length || hasExtra)) {
    yield 'has as-uid, as-groups or as-user-extra without "as"';
  }
  const provider = user["auth-provider"];
  if (provider && provider.name !== "oidc") {
    const replacement = REPLACEMENTS.get(provider.name ?? "");
    const remedy = replacement ? `use the exec plugin ${replacement}` : 'only "oidc" is';
    yield `has the auth-provider "${printable(provider.name ?? "", 100)}", which is not supported: ${remedy}`;
  }
}

/** @throws {KubeletError} `BadCredentials`, naming every problem of the cluster and the user. */
export function validate(selection: Selection): void {
  const problems = [
    ...[...clusterProblems(selection)].map((problem) =>
      `the cluster ${JSON.stringify(selection.clusterName)} ${problem}`
    ),
    ...[...userProblems(selection)].map((problem) => `the user ${JSON.stringify(selection.userName)} ${problem}`),
  ];
  if (problems.length > 0) {
    throw unusable(problems.join("; "));
  }
}
