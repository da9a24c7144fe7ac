// The mouse and the clipboard in a page's text. Pointing never scrolls, so the text stays under the pointer.

import { perform } from "../app/commands.js";
import { readingOf } from "./sheet.js";

let current; // the page in view

export function followPointer(view, retype) {
  current = view;
  const { sheet } = view;
  // A double click would select the browser's own idea of a word.
  sheet.element.addEventListener("mousedown", (event) => event.detail === 2 && event.preventDefault());
  sheet.element.onclick = ({ target, shiftKey }) => {
    const word = sheet.wordAt(target);
    if (!getSelection().isCollapsed) takeSelection();
    else if (word) selectWords(word, word, shiftKey);
  };
  sheet.element.ondblclick = ({ target }) => sheet.wordAt(target) && perform(retype);
}

function selectWords(first, last, extending = false) {
  const view = current;
  const { cursor } = view;
  perform({
    run() {
      cursor.toWord(cursor.indexOf(first), extending);
      cursor.toWord(cursor.indexOf(last), true);
      view.drawCursor();
      view.sheet.follow(cursor.index);
    },
  });
}

const isShown = () => current?.sheet.element.isConnected && !document.querySelector("dialog[open]");

function takeSelection() {
  const words = isShown() ? current.sheet.wordsSelected() : [];
  if (words.length) selectWords(words[0], words.at(-1));
}

document.addEventListener("selectionchange", takeSelection);
document.addEventListener("copy", (event) => {
  if (!isShown() || !getSelection().isCollapsed) return;
  event.clipboardData.setData("text/plain", readingOf(current.cursor.selected));
  event.preventDefault();
});
