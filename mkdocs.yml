site_name: fastcoerce
site_description: Turn the text that scripts and models write into the values that you need
use_directory_urls: false
docs_dir: target/pages

theme:
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer, toc.integrate]

nav:
  - Start here: index.md
  - For applications and agents:
      - replies.md
      - agents.md
      - text-calls.md
      - tool-arguments.md
      - failures.md
  - For data engineers:
      - bulk.md
      - scaling.md
  - For workflow engines:
      - steps.md
      - templates.md
      - parsing.md
      - pipelines.md
      - pflow.md
  - Reference:
      - command-line.md
      - api.md
      - limits.md
      - changelog.md
      - benchmarks.md
      - architecture.md

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            # From the stubs and the source alone, so that nothing has to be compiled.
            allow_inspection: false
            heading_level: 4
            inherited_members: true
            filters: ["!^_", "^__new__$", "^__call__$"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 88
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
