/** The candidate that is fewest edits from `text`, ignoring case, if it is at most `maxEdits` away. */
export function nearest(text: string, candidates: Iterable<string>, maxEdits: number): string | undefined {
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - text.length) > maxEdits) {
      continue;
    }
    const edits = editDistance(text.toLowerCase(), candidate.toLowerCase());
    if (edits <= maxEdits && edits < (best?.edits ?? Infinity)) {
      best = { candidate, edits };
    }
  }
  return best?.candidate;
}

/** Levenshtein distance. Written here because importing any npm package adds tens of milliseconds to a cold start. */
function editDistance(a: string, b: string): number {
  // Entry j of a row is the distance between the characters of `a` read so far and the first j + 1 of `b`.
  let row = Array.from(b, (_, j) => j + 1);
  let read = 0;
  for (const character of a) {
    let diagonal = read;
    read++;
    let left = read;
    row = row.map((above, j) => {
      const substitution = diagonal + (character === b[j] ? 0 : 1);
      left = Math.min(above + 1, left + 1, substitution);
      diagonal = above;
      return left;
    });
  }
  return row.at(-1) ?? read;
}
