import { describe, expect, it } from "vitest";

import { canonical, first, parse, stringify } from "../src/query.ts";

describe("parse", () => {
  it("collects repeated keys", () => {
    expect(parse("?tag=a&tag=b&page=2")).toEqual({ tag: ["a", "b"], page: ["2"] });
  });

  it("decodes spaces and escapes", () => {
    expect(first("q=caf%C3%A9+noir", "q")).toBe("café noir");
  });

  it("gives a bare key an empty value", () => {
    expect(parse("debug")).toEqual({ debug: [""] });
  });

  it("keeps base64 padding", () => {
    expect(parse("token=c2FsdA==")).toEqual({ token: ["c2FsdA=="] });
  });
});

describe("stringify", () => {
  it("sorts keys and escapes values", () => {
    expect(stringify({ b: ["x y"], a: ["1"] })).toBe("a=1&b=x%20y");
  });
});

describe("canonical", () => {
  it("normalises a signed link", () => {
    expect(canonical("?sig=b2s=&file=report")).toMatchSnapshot();
  });
});
