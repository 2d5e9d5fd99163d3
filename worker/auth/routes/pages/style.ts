export const STYLE = `
:root {
  color-scheme: light dark;
  --canvas: light-dark(#f5f5f7, #0b0c0e);
  --surface: light-dark(#ffffff, #121316);
  --subtle: light-dark(#f8f8fa, #17181c);
  --line: light-dark(#e9e9ed, #212328);
  --line-strong: light-dark(#d8d9df, #32353d);
  --text: light-dark(#1a1b20, #ececf0);
  --quiet: light-dark(#656873, #8e929e);
  --accent: light-dark(#4f56d8, #575fe0);
  --amber: light-dark(#935a00, #e8b04e);
  --amber-soft: light-dark(#fdf3df, #2c2210);
  --red: light-dark(#c0292f, #f98585);
  --red-soft: light-dark(#fdeeee, #321819);
}
* { box-sizing: border-box; margin: 0; }
body {
  display: grid; place-items: center; min-height: 100dvh; padding: 32px 16px;
  background: radial-gradient(720px 360px at 50% 0, light-dark(#4f56d814, #575fe01f), transparent) no-repeat var(--canvas);
  color: var(--text); font: 13px/20px Inter, system-ui, -apple-system, "Segoe UI", sans-serif;
  -webkit-font-smoothing: antialiased; overflow-wrap: anywhere;
}
main { width: 100%; max-width: 440px; }
header { margin-bottom: 24px; text-align: center; text-wrap: balance; }
h1 { margin: 18px 0 6px; font-size: 20px; font-weight: 600; letter-spacing: -0.015em; line-height: 1.3; }
header p, small, footer { color: var(--quiet); }
strong { color: var(--text); font-weight: 500; }
small { display: block; font-size: 12px; }
code { padding: 1px 5px; border: 1px solid var(--line-strong); border-radius: 4px; font: 12px ui-monospace, monospace; color: var(--text); box-decoration-break: clone; }
footer { margin-top: 16px; font-size: 12px; text-align: center; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }

.marks { display: flex; gap: 8px; align-items: center; justify-content: center; }
.marks img, .initial { width: 44px; height: 44px; border-radius: 11px; }
.initial { display: grid; place-items: center; border: 1px solid var(--line-strong); background: var(--surface); font-size: 18px; font-weight: 600; }
.wire { width: 36px; border-top: 2px dotted var(--line-strong); }

.card { border: 1px solid var(--line); border-radius: 12px; background: var(--surface); box-shadow: 0 1px 2px #0000000a, 0 12px 32px light-dark(#1a1b200d, #00000066); overflow: hidden; }
.card > * { padding: 16px 20px; }
.card > * + * { border-top: 1px solid var(--line); }
fieldset { min-width: 0; padding: 0; border: 0; }
legend, .caption { display: block; margin-bottom: 8px; padding: 0; color: var(--quiet); font-size: 12px; font-weight: 500; }

.name { display: flex; align-items: center; height: 34px; padding-left: 10px; border: 1px solid var(--line-strong); border-radius: 7px; color: var(--quiet); white-space: nowrap; }
.name:focus-within { border-color: var(--accent); box-shadow: 0 0 0 3px #4f56d833; }
.name input { flex: 1; min-width: 0; height: 100%; padding: 0 10px 0 1px; border: 0; outline: 0; background: none; color: var(--text); font: inherit; font-weight: 500; }
.name + .choice { margin-top: 6px; }

.choice { display: flex; gap: 10px; margin: 0 -8px; padding: 6px 8px; border-radius: 7px; cursor: pointer; }
.choice:hover { background: var(--subtle); }
.choice input { flex: none; width: 15px; height: 15px; margin-top: 2px; accent-color: var(--accent); }
.choice:has(:disabled) { background: none; cursor: default; }
.tag { margin-left: 6px; padding: 1px 6px; border-radius: 99px; background: var(--amber-soft); color: var(--amber); font-size: 11px; font-weight: 500; }
.implied { display: none; margin: 2px 0 0 25px; color: var(--amber); }
fieldset:has([value="merge"]:checked):not(:has([value="write"]:checked)) .implied { display: block; }
.repos { display: none; max-height: 176px; margin: 4px 0 0 25px; padding: 4px 12px; border: 1px solid var(--line); border-radius: 7px; overflow-y: auto; }
fieldset:has([value="some"]:checked) .repos { display: block; }

.notice { background: var(--amber-soft); color: var(--amber); font-size: 12px; padding-block: 10px; }
.notice[role="alert"] { background: var(--red-soft); color: var(--red); }
.notice strong { color: inherit; font-weight: 600; }
.actions { display: flex; flex-direction: row-reverse; gap: 8px; justify-content: center; }
.card .actions { background: var(--subtle); }
.button { display: grid; flex: 0 1 200px; place-items: center; height: 36px; border: 1px solid var(--line-strong); border-radius: 7px; background: var(--surface); color: var(--text); font: inherit; font-weight: 500; text-decoration: none; cursor: pointer; }
.button:hover { filter: brightness(0.96); }
.button.primary { border-color: transparent; background: var(--accent); color: #fff; }
`;
