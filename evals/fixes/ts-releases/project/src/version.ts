const SHAPE = /^v?(\d+)\.(\d+)\.(\d+)$/;

export function parse(text: string): string[] {
  const match = SHAPE.exec(text.trim());
  if (!match) throw new SyntaxError(`invalid version: ${text}`);
  return match.slice(1);
}

/** Returns -1, 0 or 1 as a is older than, the same as, or newer than b. */
export function compare(a: string, b: string): number {
  const left = parse(a);
  const right = parse(b);
  for (let i = 0; i < 3; i++) {
    if (left[i] !== right[i]) return left[i] < right[i] ? -1 : 1;
  }
  return 0;
}
