// What was typed and not yet sent. It outlasts a look at another page, and a reload of the tab.

const drafts = new Map();

export const readDraft = (name) => drafts.get(name) ?? JSON.parse(sessionStorage.getItem(`draft ${name}`)) ?? {};

export function writeDraft(name, values) {
  drafts.set(name, values);
  try {
    sessionStorage.setItem(`draft ${name}`, JSON.stringify(values));
  } catch {
    // It is too large to store. An older one must not come back in its place.
    sessionStorage.removeItem(`draft ${name}`);
  }
}
