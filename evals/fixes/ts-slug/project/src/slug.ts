import { toAscii } from "./letters.ts";

export interface Options {
  maxLength?: number;
}

function truncate(slug: string, maxLength: number): string {
  if (slug.length <= maxLength) {
    return slug;
  }
  const boundary = slug.lastIndexOf("-", maxLength);
  return slug.slice(0, boundary > 0 ? boundary : maxLength);
}

export function slugify(title: string, options: Options = {}): string {
  const words = toAscii(title).match(/[a-z0-9]+/g);
  if (words === null) {
    throw new RangeError(`nothing to make a slug from: ${title}`);
  }
  return truncate(words.join("-"), options.maxLength ?? 80);
}

export function uniqueSlug(title: string, taken: ReadonlySet<string>): string {
  const base = slugify(title);
  let slug = base;
  for (let n = 2; taken.has(slug); n++) {
    slug = `${base}-${n}`;
  }
  return slug;
}
