# Signs people in to the approver's page with Envoy's own filter, for an issuer that approvals.signIn does not suit.
# docs/guides/approver-page.md has the steps.
# Change: id.example (your issuer), approvals.example (a name of your gateway that is only for approvers),
# and `resources`, which must be approvals.audience.
http_filters:
  - name: approver-sign-in
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.oauth2.v3.OAuth2
      config:
        authorization_endpoint: https://id.example/auth
        token_endpoint: { uri: "https://id.example/token", cluster: approver-sign-in, timeout: 5s }
        auth_type: BASIC_AUTH
        auth_scopes: [openid]
        # Envoy sends this with the authorization request, and not with the token request.
        resources: ["https://agents.example/approvals"]
        redirect_uri: https://approvals.example/approvals/callback
        redirect_path_matcher: { path: { exact: /approvals/callback } }
        # Waybill ends the token at /approvals/sign-out, and then sends the browser here.
        signout_path: { path: { exact: /approvals/signed-out } }
        forward_bearer_token: true
        # A role that is withdrawn ends with the access token.
        use_refresh_token: false
        credentials:
          client_id: approver-page
          token_secret: { name: approver-client-secret }
          hmac_secret: { name: approver-cookie-secret }
        # Lax keeps the cookies off other sites' posts. Strict would also keep them off the return from the issuer.
        cookie_configs:
          bearer_token_cookie_config: &lax { same_site: LAX }
          oauth_hmac_cookie_config: *lax
          oauth_expires_cookie_config: *lax
          id_token_cookie_config: *lax
          oauth_nonce_cookie_config: *lax
          code_verifier_cookie_config: *lax
        # A request that matches any of these is left alone.
        pass_through_matcher:
          - { name: ":path", string_match: { safe_regex: { regex: "/approvals([/?].*)?" } }, invert_match: true }
          - { name: ":path", string_match: { prefix: /approvals/permit-keys.json } }
          - {
              name: accept,
              string_match: { contains: text/html },
              invert_match: true,
              treat_missing_header_as_empty: true,
            }
          - { name: authorization, present_match: true }
          # An agent with a host of its own may have an /approvals too.
          - { name: x-a2a-agent, present_match: true }
          - { name: x-mcp-servername, present_match: true }
        # A decision would not survive the trip to the issuer.
        deny_redirect_matcher: [{ name: ":method", string_match: { exact: POST } }]
  # An agent under the approvers' name would get their cookies, and a page that it served could press their buttons.
  - name: approver-host
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
      rules:
        action: DENY
        policies:
          only-approvals:
            principals: [{ header: &host { name: ":authority", string_match: { prefix: approvals.example } } }]
            permissions: [{ not_rule: { url_path: { path: { safe_regex: { regex: "/|/approvals(/.*)?" } } } } }]
  # A browser drops a cookie of over 4,096 bytes without a word, and the sign-in would start over for ever.
  - name: approver-cookie-size
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
      default_source_code:
        inline_string: |
          function envoy_on_response(handle)
            local headers = handle:headers()
            for index = 0, headers:getNumValues("set-cookie") - 1 do
              if #(headers:getAtIndex("set-cookie", index):match("^BearerToken=[^;]*") or "") > 4096 then
                headers:replace(":status", "500")
                headers:replace("content-type", "text/plain")
                for _, name in ipairs({ "set-cookie", "location", "content-length" }) do headers:remove(name) end
                handle:body(true):setBytes("Your token is too large for a cookie, so you cannot be signed in. " ..
                  "The gateway's operator can use approvals.signIn, which has no such limit.")
                return
              end
            end
          end
routes:
  - name: approver-home
    match: { path: /, headers: [*host] }
    redirect: { path_redirect: /approvals, response_code: FOUND }
http_connection_manager:
  local_reply_config:
    mappers:
      # In place of "OAuth flow failed."
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                response.code == 401 && request.path.startsWith("/approvals/") && !has(metadata.filter_metadata.waybill)
                && request.headers.accept.contains("text/html")
        body_format_override:
          content_type: text/html
          text_format_source:
            inline_string: >-
              <!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
              <meta name="color-scheme" content="light dark"><title>Sign in again</title>
              <style>body { max-width: 40rem; margin: 0 auto; padding: 1rem; font: 1rem/1.45 system-ui, sans-serif }</style>
              <main><h1>Nothing was decided</h1><p>Your sign-in has expired or failed. <a href=".">Sign in again</a>.
              <p>To keep a reason that you typed, <a href="." target="_blank">sign in in a new tab</a> and then reload
              this one, which sends your decision once more.</main>
bootstrap:
  static_resources:
    secrets:
      - { name: approver-client-secret, generic_secret: { secret: { environment_variable: APPROVER_CLIENT_SECRET } } }
      - { name: approver-cookie-secret, generic_secret: { secret: { environment_variable: APPROVER_COOKIE_SECRET } } }
clusters:
  - name: approver-sign-in
    type: LOGICAL_DNS
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: approver-sign-in
      endpoints:
        [{ lb_endpoints: [{ endpoint: { address: { socket_address: { address: id.example, port_value: 443 } } } }] }]
    # Remove this if the issuer speaks plain HTTP.
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        sni: id.example
        auto_sni_san_validation: true
        common_tls_context: { validation_context: { trusted_ca: { filename: /etc/ssl/certs/ca-certificates.crt } } }
