/** The candidate that is fewest edits from `text`, ignoring case, if it is at most `maxEdits` away. */
export function nearest(text: string, candidates: Iterable<string>, maxEdits: number): string | undefined {
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - text.length) > maxEdits) continue;
    const edits = editDistance(text.toLowerCase(), candidate.toLowerCase());
    if (edits <= maxEdits && edits < (best?.edits ?? Infinity)) best = { candidate, edits };
  }
  return best?.candidate;
}

/** Levenshtein distance. Written here because importing any npm package adds tens of milliseconds to a cold start. */
function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(above[j]! + 1, row[j - 1]! + 1, above[j - 1]! + Number(a[i - 1] !== b[j - 1]));
    }
    above = row;
  }
  return above[b.length]!;
}
