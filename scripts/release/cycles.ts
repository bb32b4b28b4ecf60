interface Edge {
  from: string;
  to: string;
}

/** At least one cycle from each group of nodes that has any, as the edges that make it up. */
export function findCycles<E extends Edge>(edges: E[]): E[][] {
  const outgoing = Map.groupBy(edges, ({ from }) => from);
  const finished = new Set<string>();
  const cycles: E[][] = [];

  function visit(node: string, trail: E[]): void {
    if (finished.has(node)) {
      return;
    }
    const start = trail.findIndex(({ from }) => from === node);
    if (start >= 0) {
      cycles.push(trail.slice(start));
      return;
    }
    const oneToEachNeighbour = new Map(outgoing.get(node)?.map((edge) => [edge.to, edge]));
    for (const edge of oneToEachNeighbour.values()) {
      visit(edge.to, [...trail, edge]);
    }
    finished.add(node);
  }

  for (const node of outgoing.keys()) {
    visit(node, []);
  }
  return cycles;
}
