// Lower-case letters that Unicode does not decompose into ASCII plus accents.
const LETTERS: Record<string, string> = {
  "æ": "ae",
  "đ": "d",
  "ð": "d",
  "ł": "l",
  "ø": "o",
  "œ": "oe",
  "þ": "th",
};

export function toAscii(text: string): string {
  const bare = text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
  return Array.from(bare, (letter) => LETTERS[letter] ?? letter).join("");
}
