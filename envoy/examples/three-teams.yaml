# yaml-language-server: $schema=../../waybill.schema.json
# Seven public MCP servers, and what three teams may do with them. Try: waybill access --config three-teams.yaml
publicUrl: https://agents.example
auth:
  issuer: https://id.example
  jwks: https://id.example/jwks
access:
  engineering:
    who: { groups: engineering }
    mcp:
      files: write
      git: write
      memory: write
      everything: read
      github: { access: read, tools: [create_branch, push_files, create_pull_request] }
      browser: { access: read, tools: [browser_navigate, browser_click, browser_type] }
  support:
    who: { groups: support }
    mcp:
      memory: read
      slack: { access: read, tools: [slack_reply_to_thread] }
      github: [search_issues, get_issue, { create_issue: { owner: { in: [acme] }, repo: { in: [helpdesk] } } }]
  ci:
    who: { sub: ci-bot }
    mcp:
      files: [read_text_file, list_directory, { write_file: { path: { under: /workspace/tmp } } }]
limits:
  - { per: caller, rate: 600/min }
  - { mcp: files, tool: write_file, per: caller, rate: 30/h }
  - { mcp: github, rate: 4000/h }
store: none
mcp:
  servers:
    files:
      url: http://files:8080/mcp
      tools:
        read_file: read
        read_text_file: read
        read_media_file: read
        read_multiple_files: read
        write_file: write
        edit_file: write
        create_directory: write
        list_directory: read
        list_directory_with_sizes: read
        directory_tree: read
        move_file: write
        search_files: read
        get_file_info: read
        list_allowed_directories: read
    git:
      url: http://git:8080/mcp
      tools:
        git_status: read
        git_diff_unstaged: read
        git_diff_staged: read
        git_diff: read
        git_commit: write
        git_add: write
        git_reset: write
        git_log: read
        git_create_branch: write
        git_checkout: write
        git_show: read
        git_branch: read
    memory:
      url: http://memory:8080/mcp
      tools:
        create_entities: write
        create_relations: write
        add_observations: write
        delete_entities: write
        delete_observations: write
        delete_relations: write
        read_graph: read
        search_nodes: read
        open_nodes: read
    github:
      url: http://github:8080/mcp
      credential: { header: x-api-key, env: GITHUB_SERVER_KEY }
      tools:
        create_or_update_file: write
        search_repositories: read
        create_repository: write
        get_file_contents: read
        push_files: write
        create_issue: write
        create_pull_request: write
        fork_repository: write
        create_branch: write
        list_commits: read
        list_issues: read
        update_issue: write
        add_issue_comment: write
        search_code: read
        search_issues: read
        search_users: read
        get_issue: read
        get_pull_request: read
        list_pull_requests: read
        create_pull_request_review: write
        merge_pull_request: write
        get_pull_request_files: read
        get_pull_request_status: read
        update_pull_request_branch: write
        get_pull_request_comments: read
        get_pull_request_reviews: read
    slack:
      url: http://slack:8080/mcp
      credential: { file: /run/secrets/slack-server }
      tools:
        slack_list_channels: read
        slack_post_message: write
        slack_reply_to_thread: write
        slack_add_reaction: write
        slack_get_channel_history: read
        slack_get_thread_replies: read
        slack_get_users: read
        slack_get_user_profile: read
    browser:
      url: http://browser:8080/mcp
      tools:
        browser_close: write
        browser_resize: write
        browser_console_messages: read
        browser_handle_dialog: write
        browser_emulate_media: write
        browser_evaluate: write
        browser_file_upload: write
        browser_drop: write
        browser_find: read
        browser_fill_form: write
        browser_press_key: write
        browser_type: write
        browser_navigate: write
        browser_navigate_back: write
        browser_network_requests: read
        browser_network_request: read
        browser_run_code_unsafe: write
        browser_take_screenshot: read
        browser_snapshot: read
        browser_click: write
        browser_drag: write
        browser_hover: write
        browser_select_option: write
        browser_tabs: write
        browser_wait_for: read
    everything:
      url: http://everything:8080/mcp
      tools:
        echo: read
        get-annotated-message: read
        get-env: write
        get-resource-links: read
        get-resource-reference: read
        get-structured-content: read
        get-sum: read
        get-tiny-image: read
        gzip-file-as-resource: write
        toggle-simulated-logging: write
        toggle-subscriber-updates: write
        trigger-long-running-operation: read
        simulate-research-query: write
