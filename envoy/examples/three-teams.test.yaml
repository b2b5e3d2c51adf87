# What the rules of three-teams.yaml must allow and deny. Run: waybill access test three-teams.test.yaml --config three-teams.yaml
- name: an engineer
  claims: { sub: engineer-1, groups: [engineering] }
  allowed:
    - files/write_file
    - git/git_commit
    - github/get_pull_request
    - github/create_pull_request
    - browser/browser_navigate
    - everything/resources/read
  denied:
    - github/merge_pull_request
    - browser/browser_run_code_unsafe
    - everything/get-env
    - slack/initialize

- name: a support agent
  claims: { sub: agent-1, groups: [support] }
  allowed:
    - memory/search_nodes
    - slack/slack_reply_to_thread
    - { call: github/create_issue, arguments: { owner: acme, repo: helpdesk, title: A printer jams } }
  denied:
    - memory/delete_entities
    - slack/slack_post_message
    - github/search_code
    - files/read_text_file
    - { call: github/create_issue, arguments: { owner: acme, repo: payments, title: A printer jams } }

- name: someone in both teams
  claims: { sub: engineer-2, groups: [engineering, support] }
  allowed:
    - { call: memory/delete_entities, rule: engineering }
    - { call: slack/slack_get_users, rule: support }
  denied: [github/merge_pull_request]

- name: the CI bot
  claims: { sub: ci-bot }
  allowed:
    - files/tools/list
    - files/read_text_file
    - { call: files/write_file, arguments: { path: /workspace/tmp/report.txt, content: ok }, rule: ci }
  denied:
    - files/read_file
    - files/resources/read
    - git/git_status
    - { call: files/write_file, arguments: { path: /workspace/src/main.ts, content: ok } }
    - { call: files/write_file, arguments: { path: /workspace/tmp/../src/main.ts, content: ok } }

- name: someone in no team
  claims: { sub: visitor-1, groups: [sales] }
  denied: [files/initialize, memory/read_graph]

- claims: none
  denied: [files/initialize]
