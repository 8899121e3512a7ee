// Folding text as monoseme's tokenizer does, so that a search finds the keyword that `monoseme explain` would.
const INITIALS = String.raw`\p{L}(?:\.\p{L}(?![\p{L}\p{N}]))+`;
const HOST = String.raw`(?:[\p{L}\p{N}]+\.)+[a-z]{2,}(?![\p{L}\p{N}])`;
const LANGUAGE = String.raw`\p{L}(?:\+\+|#(?![\p{L}\p{N}]))`;
const JOINED = String.raw`'(?!s(?![\p{L}\p{N}]))(?=\p{L})|_+|\$(?=\p{L})|(?<=\p{N})\.(?=\p{N})`;
const WORD = String.raw`(?:\p{L}{1,2}&(?=\p{L}))?[\p{L}\p{N}\p{M}]+(?:(?:${JOINED})[\p{L}\p{N}\p{M}]+)*`;
const TOKEN = new RegExp(String.raw`(${INITIALS})|${HOST}|${LANGUAGE}|${WORD}|(?<=\S)'s\b|(?<=\S\s*)&`, "gu");
const PLAIN = /^[a-z0-9]+(?: [a-z0-9]+)*$/;

function folder(specialFolds) {
  return (text) => {
    if (PLAIN.test(text)) return text;
    const bare = text
      .replace(/[^\0-~]/gu, (letter) => specialFolds[letter] ?? letter)
      .replace(/[‘’ʼ`´]/g, "'")
      .replace(/[™℠]/g, " ")
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[\u0300-\u036f\p{Cf}]/gu, "");
    return Array.from(bare.matchAll(TOKEN), ([word, initials]) => initials?.replaceAll(".", "") ?? word).join(" ");
  };
}
