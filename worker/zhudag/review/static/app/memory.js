// What the browser remembers: a tab's places in the views, and an editor's preferences.

function memory(storage) {
  return {
    get: (key) => JSON.parse(storage.getItem(`zhudag ${key}`)),
    set(key, value) {
      try {
        storage.setItem(`zhudag ${key}`, JSON.stringify(value ?? null));
      } catch {
        storage.clear(); // full, after some 20,000 pages
      }
    },
  };
}

export const places = memory(sessionStorage);
export const preferences = memory(localStorage);
