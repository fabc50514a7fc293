// Splits Rust into tokens for colouring. Any text passes through whole, whether or not it is Rust.

import { el } from "./dom.js";

/** @typedef {{text: string, style: string}} Token Plain text has no style. */

const KEYWORDS = new Set(
  `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod
   move mut pub ref return self Self static struct super trait true type unsafe use where while`.split(/\s+/),
);
const PRIMITIVE = /^(?:[iu](?:8|16|32|64|128|size)|f32|f64|bool|char|str)$/;

/**
 * The start of each kind of token. Those that can be long are ended by `tokenEnd`.
 * @type {[string, RegExp][]}
 */
const TOKEN_STARTS = [
  ["comment", /\/\/.*|\/\*/],
  ["string", /[bc]?r#*"|[bc]?"|b?'(?:[^'\\\n]|\\.[^'\n]{0,8})'/u],
  ["lifetime", /'[\p{L}_][\p{L}\p{N}_]*/u],
  ["attribute", /#!?\[[\w:]*\]?/],
  ["number", /\d\w*(?:\.\d\w*)?(?:(?<=\d[eE])[+-]\d\w*)?/],
  ["word", /(?:r#)?[\p{L}_][\p{L}\p{N}_]*(?:!(?!=))?/u],
];
const TOKEN_START = new RegExp(TOKEN_STARTS.map(([, start]) => `(${start.source})`).join("|"), "gu");

/**
 * @param {string} text
 * @param {string} start What the token starts with.
 * @param {number} from Where that ends.
 */
function tokenEnd(text, start, from) {
  if (start === "/*") {
    const delimiter = /\/\*|\*\//g;
    delimiter.lastIndex = from;
    for (let depth = 1, found; (found = delimiter.exec(text));) {
      depth += found[0] === "/*" ? 1 : -1;
      if (depth === 0) return delimiter.lastIndex;
    }
    return text.length;
  }
  const [isString, hashes] = /^[bc]?(?:r(#*))?"$/.exec(start) ?? [];
  if (!isString) return from;
  const closing = `"${hashes ?? ""}`;
  for (let index = from; index < text.length; index++) {
    if (text.startsWith(closing, index)) return index + closing.length;
    if (hashes === undefined && text[index] === "\\") index++;
  }
  return text.length;
}

/**
 * @param {string} word
 * @param {string} next The character after it.
 */
function wordStyle(word, next) {
  if (KEYWORDS.has(word)) return "keyword";
  if (word.endsWith("!")) return "macro";
  if (/^\p{Lu}/u.test(word) || PRIMITIVE.test(word)) return "type";
  return next === "(" ? "call" : "";
}

/**
 * The tokens of each line. A comment or string may go on over several.
 * @param {string[]} lines
 */
export function tokenize(lines) {
  const text = lines.join("\n");
  /** @type {Token[][]} */
  const tokens = [[]];
  let done = 0;
  const emit = (/** @type {number} */ end, /** @type {string} */ style) => {
    const pieces = text.slice(done, end).split("\n");
    pieces.forEach((piece, index) => {
      if (index > 0) tokens.push([]);
      if (piece) tokens[tokens.length - 1].push({ text: piece, style });
    });
    done = end;
  };
  TOKEN_START.lastIndex = 0;
  for (let found; (found = TOKEN_START.exec(text));) {
    const [start, ...groups] = found;
    const [kind] = TOKEN_STARTS[groups.findIndex((group) => group !== undefined)];
    const end = (TOKEN_START.lastIndex = tokenEnd(text, start, TOKEN_START.lastIndex));
    const style = kind === "word" ? wordStyle(start, text[end]) : kind;
    if (!style) continue;
    emit(found.index, "");
    emit(end, style);
  }
  emit(text.length, "");
  return tokens;
}

/** @param {Token[]} tokens */
export function codeOf(tokens) {
  const code = el("code");
  for (const { text, style } of tokens) code.append(style ? el("span", { class: style }, text) : text);
  return code;
}
