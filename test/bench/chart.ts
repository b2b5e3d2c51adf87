import { round } from "./figures.js";

const [WIDTH, LEFT, BAR, ROW] = [720, 140, 470, 22];
const [ENVOY_COLOUR, PROCESSOR_COLOUR] = ["#9aa5b1", "#2563eb"];

/** One panel of stacked bars for each body. A bar is a name, Envoy's CPU and the processor's. */
export function chart(panels: { title: string; bars: [string, number, number][] }[]) {
  const parts = [];
  let y = 24;
  const text = (x, content, more = "") => parts.push(`<text x="${x}" y="${y}"${more}>${content}</text>`);
  const box = (x, width, fill) =>
    parts.push(`<rect x="${x.toFixed(1)}" y="${y - 12}" width="${width.toFixed(1)}" height="15" fill="${fill}"/>`);

  text(10, "CPU for one request, in microseconds", ' font-weight="bold"');
  for (const [x, name, colour] of [
    [480, "Envoy", ENVOY_COLOUR],
    [570, "Processor", PROCESSOR_COLOUR],
  ]) {
    box(x, 15, colour);
    text(x + 20, name);
  }
  for (const { title, bars } of panels) {
    y += ROW * 1.5;
    text(10, title, ' font-style="italic"');
    const scale = BAR / Math.max(...bars.map(([, envoy, processor]) => envoy + (processor || 0)));
    for (const [name, envoy, processor] of bars) {
      y += ROW;
      text(LEFT - 8, name, ' text-anchor="end"');
      box(LEFT, envoy * scale, ENVOY_COLOUR);
      if (processor) box(LEFT + envoy * scale, processor * scale, PROCESSOR_COLOUR);
      text(LEFT + (envoy + (processor || 0)) * scale + 6, [envoy, processor].filter(Boolean).map(round).join(" + "));
    }
  }
  const open = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + 16}" font-family="sans-serif" font-size="13">`;
  return [open, '<rect width="100%" height="100%" fill="#fff"/>', ...parts, "</svg>\n"].join("\n");
}
