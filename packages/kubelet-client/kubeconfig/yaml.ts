/** The only file that knows the YAML library. */

/** Parses JSON or YAML 1.1, as Kubernetes does. Errors give a position but quote nothing, since files hold secrets. */
export async function parseYaml(text: string): Promise<unknown> {
  try {
    return JSON.parse(text);
  } catch { /* Not JSON. */ }
  const { parse, YAMLError } = await import("yaml");
  try {
    return parse(text.replace(/\r(?!\n)/g, "\n"), { version: "1.1", logLevel: "error", uniqueKeys: false });
  } catch (error) {
    const where = error instanceof YAMLError
      ? ` at line ${error.linePos?.[0].line}: ${error.code.toLowerCase().replaceAll("_", " ")}`
      : "";
    throw new SyntaxError(`it is not valid YAML${where}`);
  }
}
