// Runs before anything is drawn, so that a large report never shows white first in a dark browser.
document.documentElement.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
