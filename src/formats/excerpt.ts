// Quotes a user's text in an error message, cut to a readable length.

export const MAX_EXCERPT_LENGTH = 40;

/** A piece of a template or of a value, quoted for a message. Invisible characters are escaped. */
export function excerpt(text: string): string {
  return JSON.stringify(shorten(text, MAX_EXCERPT_LENGTH)).replaceAll(/[^\S ]|\u200b/g, unicodeEscape);
}

export function shorten(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
}

/** One UTF-16 unit, as JSON and YAML escape it. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
