project:
  type: website
  render: ["*.md"]
website:
  title: predcheck
  sidebar:
    contents:
      - index.md
      - start-pharmacometrics.md
      - start-clinical.md
      - gallery.md
      - reading-plots.md
      - restyling.md
      - inputs.md
      - reports.md
      - testing.md
      - switching.md
      - methods.md
      - api.md
      - performance.md
      - architecture.md
from: markdown+lists_without_preceding_blankline
format:
  html:
    toc: true
    html-math-method: mathml
