/**
 * usage: describe_api.ts '{"SPECIFIER": "FILE", ...}'
 * Prints, as JSON by specifier, the declarations that each entry point exports: sorted, and without comments, bodies or
 * file names, so that only a change which users can notice changes the text.
 */
import { ts } from "./typescript.ts";

const entryPoints: Record<string, string> = JSON.parse(Deno.args[0] ?? "");
const program = ts.createProgram(Object.values(entryPoints), {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  strict: true,
  types: [],
  allowImportingTsExtensions: true,
  declaration: true,
  emitDeclarationOnly: true,
  removeComments: true,
  noCheck: true,
  paths: Object.fromEntries(Object.entries(entryPoints).map(([specifier, file]) => [specifier, [file]])),
});
const checker = program.getTypeChecker();
const declarationFiles = new Map<ts.SourceFile, ts.SourceFile>();

function declarationsOf(source: ts.SourceFile): readonly ts.Statement[] {
  if (!declarationFiles.has(source)) {
    program.emit(source, (name, text) => {
      declarationFiles.set(source, ts.createSourceFile(name, text, ts.ScriptTarget.ESNext, true));
    });
  }
  const emitted = declarationFiles.get(source);
  if (!emitted) {
    throw new Error(`Cannot write the declarations of ${source.fileName}`);
  }
  return emitted.statements;
}

function declares(statement: ts.Statement, name: string): boolean {
  const declared = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [statement];
  return declared.some((node) => ts.getNameOfDeclaration(node as ts.Declaration)?.getText() === name);
}

function describe(exported: ts.Symbol): string {
  const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  const source = symbol.declarations?.[0]?.getSourceFile();
  const statements = source ? declarationsOf(source).filter((statement) => declares(statement, symbol.name)) : [];
  if (statements.length === 0) {
    throw new Error(`Cannot find the declaration of the export "${exported.name}"`);
  }
  const text = statements.map((statement) => statement.getText().replace(/^(export )?(declare )?/, "")).join("\n");
  return text.replace(new RegExp(`\\b${symbol.name}\\b`), exported.name)
    .replace(/^ +(#private|private (?!constructor).*);\n/gm, "")
    .replace(/import\("\.[^"]*"\)\./g, "");
}

function describeModule(file: string): string {
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) {
    throw new Error(`Cannot read ${file} as a module`);
  }
  const exports = checker.getExportsOfModule(module).toSorted((a, b) => a.name < b.name ? -1 : 1);
  // `export type { SomeClass }` gives users the type alone.
  const values = new Set(checker.getPropertiesOfType(checker.getTypeOfSymbol(module)).map(({ name }) => name));
  return exports.map((symbol) => {
    const text = describe(symbol);
    return values.has(symbol.name) || /^(interface|type) /.test(text) ? text : `/* type only */ ${text}`;
  }).join("\n\n");
}

const described = Object.entries(entryPoints).map(([specifier, file]) => [specifier, describeModule(file)]);
console.log(JSON.stringify(Object.fromEntries(described)));
