// The report's list, with translations that can be edited and accepted.
"use strict";

class SegmentEditor extends SegmentList {
  /** A row gains `draft` while it is edited, and `accepted` once the server has stored it. */
  constructor(container, info, onChange) {
    super(container, info);
    this.onChange = onChange;
  }

  card(row) {
    const card = super.card(row);
    const input = card.querySelector("textarea");
    const put = (text) => {
      input.focus();
      input.select();
      // Unlike setting the value, this keeps Ctrl+Z working.
      document.execCommand("insertText", false, text);
    };
    const { candidates, matches } = row.translation;
    card.querySelectorAll(".candidates li").forEach((item, index) => {
      item.onclick = () => put(candidates[index].text);
      if (index < 9) item.append(element("kbd", {}, `${index + 1}`));
    });
    const shortcuts = {
      "Enter": () => this.#accept(row, card),
      "Escape": () => put(row.translation.text),
      "Alt+ArrowDown": () => this.focus(this.visible.indexOf(row) + 1),
      "Alt+ArrowUp": () => this.focus(this.visible.indexOf(row) - 1),
      "Alt+KeyM": () => matches.length && put(matches[0].target),
      "Alt+KeyS": () => put(row.segment.text),
      ...Object.fromEntries(candidates.map(({ text }, i) => [`Alt+Digit${i + 1}`, () => put(text)])),
    };
    input.onkeydown = (event) => {
      // Enter also confirms a word in an input method, and AltGr types characters.
      if (event.isComposing || event.keyCode === 229 || event.shiftKey) return;
      const action = shortcuts[event.altKey && !event.ctrlKey ? `Alt+${event.code}` : event.key];
      if (!action) return;
      event.preventDefault();
      if (!(event.repeat && event.key === "Enter")) action();
    };
    input.oninput = () => {
      // A text area turns every kind of line break into "\n".
      const text = row.segment.text.includes("\r\n") ? input.value.replaceAll("\n", "\r\n") : input.value;
      row.draft = text === row.translation.text ? undefined : text;
      this.#drawState(row, card);
      this.onChange();
    };
    input.onfocus = () => this.#activate(card);
    card.querySelector(".accept").onclick = shortcuts.Enter;
    this.#drawState(row, card);
    return card;
  }

  translationNodes({ draft, translation }) {
    const value = draft ?? translation.text;
    return [
      element("div.entry", {},
        element("textarea.text", { ...this.target, value, rows: 1, ariaLabel: "Translation" }),
        element("button.accept", { tabIndex: -1 })),
      element("div.problems", { role: "status" }, this.problemNodes(translation)),
    ];
  }

  focus(position) {
    const input = position >= 0 && this.cardAt(position)?.querySelector("textarea");
    if (!input) return;
    input.focus({ preventScroll: true });
    input.setSelectionRange(input.value.length, input.value.length);
    input.closest(".segment").scrollIntoView({ block: "center" });
  }

  #activate(card) {
    for (const each of [this.list.querySelector(".active"), card].filter(Boolean)) {
      each.classList.toggle("active", each === card);
      each.querySelector("details")?.toggleAttribute("open", each === card);
    }
  }

  #drawState(row, card) {
    const done = Boolean(row.accepted) && row.draft === undefined;
    card.classList.toggle("accepted", done);
    card.classList.toggle("edited", row.draft !== undefined);
    card.querySelector(".accept").textContent = done ? "Accepted" : "Accept";
  }

  async #accept(row, card) {
    const target = row.draft ?? row.translation.text;
    const problems = card.querySelector(".problems");
    try {
      const response = await call("corrections", { json: { source: row.segment, target } });
      const { findings } = await response.json();
      Object.assign(row.translation, { text: target, findings, error: null, needs_review: false });
    } catch ({ message }) {
      problems.replaceChildren(...findingNodes([{ check: "not accepted", message, hard: true }]));
      return;
    }
    row.accepted = true;
    if (row.draft === target) row.draft = undefined;
    problems.replaceChildren(...this.problemNodes(row.translation));
    this.#drawState(row, card);
    this.drawFilters();
    this.onChange();
    if (card.classList.contains("active") && row.draft === undefined) {
      const position = this.visible.indexOf(row);
      this.focus(this.visible.findIndex((other, i) => i > position && !other.accepted));
    }
  }
}
