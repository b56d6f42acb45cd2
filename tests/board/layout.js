// What a reader would see as broken: a page that scrolls sideways, and text that is cut off or lies on other text.
() => {
  const faults = [];
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (const details of document.querySelectorAll("details")) details.open = true;

  const isForScreenReaders = (element) =>
    element && (getComputedStyle(element).clipPath !== "none" || isForScreenReaders(element.parentElement));
  const boxes = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const text = node.data.trim().slice(0, 40);
    if (!text || node.parentElement.closest("script, title, .skip") || isForScreenReaders(node.parentElement)) continue;
    const frame = node.parentElement.closest("td, th, pre, .card, .tag, body").getBoundingClientRect();
    const range = document.createRange();
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      if (box.width < 1) continue;
      const isOutside = box.left < Math.max(frame.left, 0) - 1 || box.right > Math.min(frame.right, width) + 1;
      if (isOutside) faults.push(`cut off: ${text}`);
      boxes.push({ node, text, left: box.left, right: box.right, top: box.top, bottom: box.bottom });
    }
  }
  for (const frame of document.querySelectorAll(".scroll")) {
    if (frame.scrollWidth > frame.clientWidth + 1) faults.push(`a table scrolls sideways: ${frame.innerText.slice(0, 40)}`);
  }

  boxes.sort((a, b) => a.top - b.top);
  boxes.forEach((a, n) => {
    for (const b of boxes.slice(n + 1, n + 80)) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (a.node !== b.node && across > 1 && down > 3) faults.push(`overlap: ${a.text} / ${b.text}`);
    }
  });
  return [...new Set(faults)];
}
