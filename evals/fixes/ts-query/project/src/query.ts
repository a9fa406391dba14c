export type Query = Record<string, string[]>;

function decode(text: string): string {
  return decodeURIComponent(text.replaceAll("+", " "));
}

/** A key ends at the first "="; a pair without one has an empty value. */
function parsePair(pair: string): [string, string] {
  const [key, value = ""] = pair.split("=");
  return [decode(key), decode(value)];
}

export function parse(search: string): Query {
  const values = new Map<string, string[]>();
  for (const pair of search.replace(/^\?/, "").split("&")) {
    if (pair === "") {
      continue;
    }
    const [key, value] = parsePair(pair);
    values.set(key, [...(values.get(key) ?? []), value]);
  }
  return Object.fromEntries(values);
}

export function first(search: string, key: string): string | undefined {
  const query = parse(search);
  return Object.hasOwn(query, key) ? query[key][0] : undefined;
}

export function stringify(query: Query): string {
  const pairs: string[] = [];
  for (const key of Object.keys(query).sort()) {
    for (const value of query[key]) {
      pairs.push(`${encodeURIComponent(key)}=${encodeURIComponent(value)}`);
    }
  }
  return pairs.join("&");
}

export function canonical(search: string): string {
  return stringify(parse(search));
}
