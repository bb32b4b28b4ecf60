/** usage: lower_using.ts FILE. Prints the JavaScript file with its `using` declarations rewritten for Node 20 and 22. */
import { ts } from "./typescript.ts";

const [fileName = ""] = Deno.args;
const compilerOptions = { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ESNext };
console.log(ts.transpileModule(await Deno.readTextFile(fileName), { fileName, compilerOptions }).outputText);
