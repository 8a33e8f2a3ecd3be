name: triage

operations:
  - "classify: (Query) -> {route: string}"
  - "greet: (Query) -> Text"

inputs:
  - {name: question, type: query, required: true}

stages:
  - name: route
    sequential:
      - {op: classify, input: question, output: plan}
      - {op: greet, input: question, when: "plan.route == 'chat'", output: answer}
  - name: research
    sequential:
      - {op: search, input: question, when: "plan.route == 'research'", output: urls}
      - {op: fetch, input: urls, filter: "domain_matches('*.gov')", output: pages}
      - {op: to_text, input: pages, output: texts}
      - {op: chunk, input: texts, output: chunks}
      - {op: integrate, input: chunks, params: {query: "${question}"}, output: answer}
