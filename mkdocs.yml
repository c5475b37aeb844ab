site_name: kit
use_directory_urls: false # so that the site opens from its folder
theme:
  name: material
  font: false # nothing is fetched
  features: [content.code.copy, navigation.sections, navigation.footer]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, toc: { permalink: true }]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]
            docstring_options: { warn_missing_types: false }
validation: { omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn }
nav:
  - Tours: [index.md, tour-out-of-fold.md]
  - Forecast: [results.md, models.md, kalman.md, own-model.md, embeddings.md, markets.md, tournaments.md]
  - Submit: [blending.md, fitting.md, submissions.md, kaggle.md, march-mania.md, competitions.md]
  - Beyond results: [pitch.md, careers.md]
  - Look up: [reference.md, benchmarks.md, development.md]
