// Lets short templates share their compiled tags. Thousands of sources are mostly stamped from one pattern, and the
// tags are an eighth of what such a source keeps in memory.

import type { Mustache } from './tree.ts';

/** A tag can keep the text of its template alive, so these two bound what the list holds. It starts afresh when full. */
const MAX_TEMPLATE_LENGTH = 2048;
const MAX_TAGS = 1024;
/** With no quotes or brackets in a tag, its first closing braces are its end. */
const PLAIN_TAG = /\{\{[^"'[}]*\}\}/y;

/** By position and text, since a tag holds its position for error messages. */
const tags = new Map<string, Mustache>();

/** This tag, or an equal one from an earlier template. It must lie outside any block that has parameters. */
export function shareTag(template: string, tag: Mustache): Mustache {
  PLAIN_TAG.lastIndex = tag.offset;
  const text = template.length <= MAX_TEMPLATE_LENGTH ? PLAIN_TAG.exec(template)?.[0] : undefined;
  if (text === undefined) return tag;
  const key = `${tag.offset}${text}`;
  const known = tags.get(key);
  if (known !== undefined) return known;
  if (tags.size >= MAX_TAGS) tags.clear();
  tags.set(key, tag);
  return tag;
}
