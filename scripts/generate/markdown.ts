export const code = (text: string): string => `\`${text}\``;

/** An item of a list of terms. The `facts` that are there go in brackets after the term. */
export function definition(term: string, facts: readonly (string | false | undefined)[], meaning: string): string {
  const known = facts.filter(Boolean).join("; ");
  return `- ${code(term)}${known && ` (${known})`}: ${meaning}`;
}
