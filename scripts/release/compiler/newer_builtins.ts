/**
 * usage: newer_builtins.ts FILE...
 * Prints, as a JSON array, each use of a built-in method that JavaScript gained after ES2023. Deno has them and Node 20
 * has few, so such a call passes every unit test and then fails for a user.
 */
import { relative } from "node:path";
import { ts } from "./typescript.ts";

const NEWER_LIBRARY = /lib\.(es202[4-9]|esnext)\./;
/** The newer members that Node 20 does have. */
const IN_NODE_20 = ["dispose", "asyncDispose", "isWellFormed", "toWellFormed"];

const program = ts.createProgram(Deno.args, {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  strict: true,
  types: [],
  allowImportingTsExtensions: true,
  noEmit: true,
});
const checker = program.getTypeChecker();
const uses: string[] = [];

function isMissing(name: ts.MemberName): boolean {
  const declarations = checker.getSymbolAtLocation(name)?.declarations ?? [];
  const libraries = declarations.map((declaration) => declaration.getSourceFile().fileName);
  const isNewer = libraries.length > 0 && libraries.every((library) => NEWER_LIBRARY.test(library));
  return isNewer && !IN_NODE_20.includes(name.text);
}

function visit(node: ts.Node): void {
  if (ts.isPropertyAccessExpression(node) && isMissing(node.name)) {
    const source = node.getSourceFile();
    const { line } = source.getLineAndCharacterOfPosition(node.name.getStart());
    uses.push(`${relative(".", source.fileName)}:${line + 1} uses ${node.name.text}, which Node 20 lacks`);
  }
  ts.forEachChild(node, visit);
}

for (const source of program.getSourceFiles()) {
  if (Deno.args.includes(source.fileName)) {
    visit(source);
  }
}
console.log(JSON.stringify(uses));
