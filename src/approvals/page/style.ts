// Nothing here scrolls, truncates or floats: all of a value is always in the flow of the page.
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --text: #15191e; --quiet: #535c68; --line: #ccd2da;
  --blue: #0b57c2; --green: #12692f; --red: #b3211b; --amber: #7d4e00; --claim: #fff8e6;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1216; --card: #1a1f26; --text: #e8ebef; --quiet: #a3adba; --line: #39424e;
    --blue: #86b7ff; --green: #68d48a; --red: #ff958d; --amber: #f0c060; --claim: #241f13;
  }
}
* { box-sizing: border-box; min-width: 0; }
body {
  max-width: 60rem; margin: 0 auto; padding: 0 1rem 2rem; overflow-wrap: anywhere;
  background: var(--page); color: var(--text); font: 1rem/1.45 system-ui, sans-serif;
}
header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 1rem; }
header a { padding: .6rem 0; }
header p { flex-basis: 100%; margin-bottom: .5rem; }
h1 { margin: .6rem 0 0; font-size: 1.6rem; line-height: 1.25; }
h1 small, h3 small { display: block; font-size: 1rem; font-weight: 400; }
h2, h3 { margin: 0; font-size: 1.05rem; }
p, dl, dd, ul, ol, blockquote { margin: 0; padding: 0; }
main > p + p, h1 + p, section, footer { margin-top: 1rem; }
a { color: var(--blue); }
:focus-visible { outline: 3px solid var(--blue); outline-offset: 2px; }
code {
  font: .95em ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; font-weight: inherit;
  font-variant-ligatures: none; white-space: break-spaces; direction: ltr; unicode-bidi: isolate-override;
}
mark {
  margin: 0 1px; padding: 0 .25em; border: 1px solid; border-radius: .25em; white-space: nowrap; display: inline-block;
  background: var(--red); color: var(--card); font: 700 .75rem ui-monospace, monospace; unicode-bidi: isolate; direction: ltr;
}
header, footer, .note, .history time, .arguments small { color: var(--quiet); font-size: .875rem; }
.caution { color: var(--amber); font-size: .875rem; font-weight: 600; }

.status { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 1rem; color: var(--quiet); }
main > .status { padding: .5rem .75rem; border: 2px solid; border-radius: .5rem; background: var(--card); }
.waiting { color: var(--blue); }
.good, .approve { color: var(--green); }
.bad, .deny, .revoke { color: var(--red); }
.unsure { color: var(--amber); }
.alert { margin-bottom: .75rem; padding: .5rem .75rem; border-radius: .5rem; background: var(--red); color: var(--card); font-weight: 700; }
.standing > * { margin-top: .5rem; }
.related { padding: .75rem; border: 2px solid var(--line); border-radius: .5rem; background: var(--card); }
.related li { margin-top: .4rem; list-style: none; }
.twins { border-color: var(--amber); }

.verified, .claimed, .approvals > li { padding: .75rem; border: 1px solid var(--line); border-radius: .5rem; background: var(--card); }
.verified h3 { margin-top: .6rem; font-size: .875rem; }
.claimed { border: 2px dashed var(--amber); background: var(--claim); }
.claimed h2 { color: var(--amber); }
blockquote { margin-top: .6rem; padding-left: .75rem; border-left: 3px solid var(--amber); }
blockquote p { white-space: break-spaces; tab-size: 4; }
blockquote.given { border-color: var(--line); }
.line { font: .95em ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; font-weight: inherit; white-space: break-spaces; tab-size: 4; }
.lines { padding-left: .5rem; border-left: 3px solid var(--line); font-size: .9rem; }
.lines .line { min-height: 1.4em; padding-left: 1.5em; text-indent: -1.5em; }
.lines mark { text-indent: 0; }
.arguments .note, .exact { font-size: .875rem; font-weight: 400; }
.exact summary { padding: .25rem 0; color: var(--blue); }
.arguments > div { margin-top: .35rem; padding: .4rem .6rem; border-radius: .35rem; background: var(--page); }
.arguments dt { display: flex; justify-content: space-between; gap: 1rem; }
.arguments small { flex: none; }
.arguments dd { font-size: 1.1rem; font-weight: 600; }
.member { padding-left: .9rem; }
.facts { margin-top: .6rem; }
.facts > div { display: grid; grid-template-columns: 6.5rem 1fr; gap: .5rem; padding: .1rem 0; }
.facts dt { color: var(--quiet); }
.facts > div:has(ul) { display: block; }
.facts ul { padding-left: 1rem; font-size: .9rem; }

.choice { margin-top: .75rem; border: 2px solid; border-radius: .5rem; background: var(--card); }
.choice summary { padding: .75rem; font-weight: 700; }
.choice form { padding: .25rem .75rem .75rem; }
.choice p { margin-bottom: .75rem; color: var(--text); }
summary, button { cursor: pointer; }
label { display: block; color: var(--text); font-size: .875rem; }
input, select, textarea {
  display: block; width: 100%; margin: .2rem 0 .75rem; padding: .6rem; border: 1px solid var(--quiet); border-radius: .35rem;
  background: var(--card); color: var(--text); font: 1rem system-ui, sans-serif;
}
::placeholder { color: var(--quiet); }
.search { display: grid; grid-template-columns: 1fr 6rem; gap: 0 .75rem; align-items: end; margin-top: .5rem; }
.search label:first-child { grid-column: 1 / -1; }
.search button { margin-bottom: .75rem; padding: .55rem; background: var(--blue); }
a.button { display: block; margin-top: .75rem; padding: .7rem; border: 2px solid; border-radius: .35rem; font-weight: 700; text-align: center; text-decoration: none; }
button {
  width: 100%; padding: .8rem; border: 1px solid transparent; border-radius: .35rem;
  background: var(--red); color: var(--card); font: inherit; font-weight: 700;
}
.approve button { background: var(--green); }

.history, .approvals, .summary { list-style: none; }
.summary { margin: .25rem 0; font-size: .9rem; }
.count { color: var(--quiet); font-weight: 400; }
.history li { margin-top: .5rem; padding-left: .75rem; border-left: 3px solid var(--line); }
.approvals > li { position: relative; margin-top: .5rem; }
.history summary { padding: .15rem 0; }
.approvals .status { font-size: .875rem; }
.approvals a { color: inherit; text-decoration: none; }
.approvals a > code { color: var(--blue); text-decoration: underline; }
.approvals a::after { content: ""; position: absolute; inset: 0; }
footer { border-top: 1px solid var(--line); }
@media (min-width: 48rem) {
  .sides { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem; align-items: start; }
  .search { grid-template-columns: 2fr 1fr 6rem; }
  .search label:first-child { grid-column: auto; }
}
`;
