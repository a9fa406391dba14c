import { compare } from "./version.ts";

export class ReleaseLog {
  #versions: string[] = [];

  /** Records a release, which must be newer than the one before it. */
  publish(version: string): void {
    const last = this.latest();
    if (compare(version, last ?? "0.0.0") <= 0) {
      throw new RangeError(`${version} is not newer than ${last}`);
    }
    this.#versions.push(version);
  }

  latest(): string | undefined {
    return this.#versions.at(-1);
  }
}
