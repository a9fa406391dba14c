import assert from "node:assert/strict";
import { test } from "node:test";

import { slugify, uniqueSlug } from "../src/slug.ts";

test("joins words with hyphens", () => {
  assert.equal(slugify("  Hello, World! "), "hello-world");
});

test("drops accents", () => {
  assert.equal(slugify("Crème brûlée"), "creme-brulee");
});

test("spells out Nordic letters", () => {
  assert.equal(slugify("Ærø færge"), "aero-faerge");
});

test("spells out the sharp s", () => {
  assert.equal(slugify("Große Straße"), "grosse-strasse");
});

test("cuts at a word boundary", () => {
  assert.equal(slugify("one two three", { maxLength: 9 }), "one-two");
});

test("rejects a title with no letters", () => {
  assert.throws(() => slugify("?!"), RangeError);
});

test("numbers a German title that is taken", () => {
  assert.equal(uniqueSlug("Fußball", new Set(["fussball"])), "fussball-2");
});
