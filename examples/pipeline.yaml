name: briefing

types:
  GovUrl:
    base: url
    constraints: ["domain_matches('*.gov')"]
    coerce_from: [url]

inputs:
  - {name: topic, type: string, required: true}
  - {name: portal, type: GovUrl, default: "https://example.gov/news"}
  - name: options
    type: object
    schema:
      max_results: {type: int, default: 10, range: [1, 100]}

stages:
  - name: gather
    sequential:
      - {op: fetch, input: portal, output: page}
  - name: read
    parallel:
      - {op: extract_links, input: page, output: links}
      - {op: chunk, input: page, params: {size: 500}, output: chunks}
  - name: write
    sequential:
      - {op: screenshot, input: links, output: previews}
      - {op: integrate, input: chunks, params: {query: "${topic}"}, output: summary}
