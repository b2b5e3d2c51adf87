# Written by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: a2aagents.waybill.internal
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: waybill.internal
  scope: Namespaced
  names:
    kind: A2AAgent
    plural: a2aagents
    categories:
      - waybill
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: URL
          type: string
          jsonPath: .status.url
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - service
              properties:
                service:
                  type: object
                  required:
                    - name
                    - port
                  properties:
                    name:
                      type: string
                      description: The Service.
                    namespace:
                      type: string
                      description: Its namespace, if a ReferenceGrant there allows it.
                    port:
                      type: integer
                      description: The Service's port.
                      minimum: 1
                      maximum: 65535
                    path:
                      type: string
                      description: Where the backend answers.
                    grpcPort:
                      type: integer
                      description: The port for gRPC, if it is another.
                      minimum: 1
                      maximum: 65535
                    cardPath:
                      type: string
                      description: Where the card is, if not under path.
                path:
                  description: Where it is published, in place of <prefix>/<name>.
                  x-kubernetes-preserve-unknown-fields: true
                  items:
                    type: string
                host:
                  description: A host name that it owns. gRPC agents need one.
                  x-kubernetes-preserve-unknown-fields: true
                  items:
                    type: string
                mode:
                  type: string
                  description: observe forwards what would be refused. For roll-outs.
                  enum:
                    - enforce
                    - observe
                credential:
                  type: object
                  description: The key or token that the backend gets.
                  properties:
                    header:
                      type: string
                      description: The header that carries the key. The default is authorization.
                    prefix:
                      type: string
                      description: Goes before the key. The default is 'Bearer ' in authorization, and
                        nothing elsewhere.
                    secretRef:
                      type: object
                      description: One key of a Secret.
                      required:
                        - name
                        - key
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                          description: Its namespace, if a ReferenceGrant there allows it.
                        key:
                          type: string
                    exchange:
                      type: object
                      required:
                        - tokenUrl
                        - clientId
                        - clientSecret
                        - audience
                      properties:
                        tokenUrl:
                          type: string
                          description: The issuer's token endpoint.
                        clientId:
                          type: string
                          description: The gateway's client id at the issuer.
                        clientSecret:
                          type: object
                          description: One key of a Secret.
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                            namespace:
                              type: string
                              description: Its namespace, if a ReferenceGrant there allows it.
                            key:
                              type: string
                        audience:
                          type: string
                          description: The audience of the token that the backend gets.
                forwardToken:
                  type: boolean
                  description: Under auth, true lets the caller's own token reach the backend.
                errors:
                  type: string
                  description: in-band answers a JSON-RPC caller's refusals and denials with HTTP
                    200.
                  enum:
                    - http
                    - in-band
                ownership:
                  description: Whether the gate keeps a task to its owner.
                  x-kubernetes-preserve-unknown-fields: true
                  enum:
                    - enforce
                    - auto
                    - observe
                    - "off"
                    - false
                clientContexts:
                  type: boolean
                  description: "false: a caller may use only context ids that the agent gave it."
                discovery:
                  type: object
                  description: How discovery treats this agent.
                  properties:
                    enabled:
                      type: boolean
                      description: "false: its card is neither fetched nor served."
                    catalog:
                      type: boolean
                      description: "false: its card is served, and left out of the catalog."
                    credential:
                      type: object
                      description: One key of a Secret.
                      required:
                        - name
                        - key
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                          description: Its namespace, if a ReferenceGrant there allows it.
                        key:
                          type: string
                    credentialHeader:
                      type: string
                      description: The header that carries credential.
                access:
                  type: object
                  description: Named rules for this name alone. With none, nobody may call it.
                  additionalProperties:
                    type: object
                    required:
                      - who
                    properties:
                      who:
                        description: The claims that a caller's token must have.
                        x-kubernetes-preserve-unknown-fields: true
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                      access:
                        type: string
                        enum:
                          - read
                          - write
                      except:
                        type: array
                        description: The methods that this grant's access leaves out.
                        items:
                          type: string
                      methods:
                        type: array
                        items:
                          type: string
                limits:
                  type: array
                  description: Rate limits for this name alone.
                  maxItems: 8
                  items:
                    type: object
                    required:
                      - rate
                    properties:
                      method:
                        type: string
                        description: Only calls of this method.
                      per:
                        type: string
                        description: Whether each caller has a count of its own.
                        enum:
                          - caller
                          - all
                      rate:
                        type: string
                        description: Such as 600/min.
            status:
              type: object
              required:
                - gateway
                - conditions
              properties:
                gateway:
                  type: string
                  description: The Gateway whose Waybill wrote this.
                label:
                  type: string
                  description: Its name in labels, logs and approvals.
                url:
                  type: string
                  description: Where clients call it.
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mcpservers.waybill.internal
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: waybill.internal
  scope: Namespaced
  names:
    kind: MCPServer
    plural: mcpservers
    categories:
      - waybill
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: URL
          type: string
          jsonPath: .status.url
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - service
              properties:
                service:
                  type: object
                  required:
                    - name
                    - port
                  properties:
                    name:
                      type: string
                      description: The Service.
                    namespace:
                      type: string
                      description: Its namespace, if a ReferenceGrant there allows it.
                    port:
                      type: integer
                      description: The Service's port.
                      minimum: 1
                      maximum: 65535
                    path:
                      type: string
                      description: Where the backend answers.
                path:
                  description: Where it is published, in place of <prefix>/<name>.
                  x-kubernetes-preserve-unknown-fields: true
                  items:
                    type: string
                host:
                  description: A host name that it owns. gRPC agents need one.
                  x-kubernetes-preserve-unknown-fields: true
                  items:
                    type: string
                mode:
                  type: string
                  description: observe forwards what would be refused. For roll-outs.
                  enum:
                    - enforce
                    - observe
                credential:
                  type: object
                  description: The key or token that the backend gets.
                  properties:
                    header:
                      type: string
                      description: The header that carries the key. The default is authorization.
                    prefix:
                      type: string
                      description: Goes before the key. The default is 'Bearer ' in authorization, and
                        nothing elsewhere.
                    secretRef:
                      type: object
                      description: One key of a Secret.
                      required:
                        - name
                        - key
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                          description: Its namespace, if a ReferenceGrant there allows it.
                        key:
                          type: string
                    exchange:
                      type: object
                      required:
                        - tokenUrl
                        - clientId
                        - clientSecret
                        - audience
                      properties:
                        tokenUrl:
                          type: string
                          description: The issuer's token endpoint.
                        clientId:
                          type: string
                          description: The gateway's client id at the issuer.
                        clientSecret:
                          type: object
                          description: One key of a Secret.
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                            namespace:
                              type: string
                              description: Its namespace, if a ReferenceGrant there allows it.
                            key:
                              type: string
                        audience:
                          type: string
                          description: The audience of the token that the backend gets.
                forwardToken:
                  type: boolean
                  description: Under auth, true lets the caller's own token reach the backend.
                errors:
                  type: string
                  description: in-band answers a JSON-RPC caller's refusals and denials with HTTP
                    200.
                  enum:
                    - http
                    - in-band
                tools:
                  description: Each tool, as read or write. In a plain list, every tool is write.
                  x-kubernetes-preserve-unknown-fields: true
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      access:
                        type: string
                        enum:
                          - read
                          - write
                      approval:
                        type: object
                        description: Each call needs a person's approval.
                        required:
                          - role
                        properties:
                          role:
                            type: string
                          ttl:
                            type: string
                            description: How long an approval can be used, from when it is given.
                      forwardId:
                        type: boolean
                        description: Leave approvalId in the arguments that the server gets.
                      audit:
                        type: array
                        description: Fields for the audit trail.
                        items:
                          type: string
                    anyOf:
                      - maxProperties: 0
                      - required:
                          - access
                        maxProperties: 1
                      - required:
                          - approval
                        maxProperties: 1
                      - required:
                          - access
                          - approval
                        maxProperties: 2
                      - required:
                          - forwardId
                        maxProperties: 1
                      - required:
                          - access
                          - forwardId
                        maxProperties: 2
                      - required:
                          - approval
                          - forwardId
                        maxProperties: 2
                      - required:
                          - access
                          - approval
                          - forwardId
                        maxProperties: 3
                      - required:
                          - audit
                        maxProperties: 1
                      - required:
                          - access
                          - audit
                        maxProperties: 2
                      - required:
                          - approval
                          - audit
                        maxProperties: 2
                      - required:
                          - access
                          - approval
                          - audit
                        maxProperties: 3
                      - required:
                          - forwardId
                          - audit
                        maxProperties: 2
                      - required:
                          - access
                          - forwardId
                          - audit
                        maxProperties: 3
                      - required:
                          - approval
                          - forwardId
                          - audit
                        maxProperties: 3
                      - required:
                          - access
                          - approval
                          - forwardId
                          - audit
                        maxProperties: 4
                  items:
                    type: string
                prompts:
                  type: array
                  description: The server's prompts.
                  items:
                    type: string
                unlisted:
                  type: string
                  description: What becomes of a tool or prompt that is not listed.
                  enum:
                    - other
                    - refuse
                    - pass
                messages:
                  type: string
                  description: "For HTTP+SSE: the path on the server to which it tells clients to
                    post."
                onDrift:
                  type: string
                  description: What becomes of a tool that differs from waybill.lock.
                  enum:
                    - hide
                    - warn
                access:
                  type: object
                  description: Named rules for this name alone. With none, nobody may call it.
                  additionalProperties:
                    type: object
                    required:
                      - who
                    properties:
                      who:
                        description: The claims that a caller's token must have.
                        x-kubernetes-preserve-unknown-fields: true
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                      access:
                        type: string
                        enum:
                          - read
                          - write
                      except:
                        type: array
                        description: The tools, prompts and methods that this grant's access leaves out.
                        items:
                          type: string
                      tools:
                        type: array
                        items:
                          x-kubernetes-preserve-unknown-fields: true
                          additionalProperties:
                            type: object
                            additionalProperties:
                              type: object
                              properties:
                                in:
                                  type: array
                                  description: The argument is one of these.
                                  minItems: 1
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                matches:
                                  type: string
                                  description: An RE2 pattern that the whole value matches.
                                under:
                                  type: string
                                  description: The value is this absolute path, or lies below it.
                                min:
                                  type: number
                                  description: The least number.
                                max:
                                  type: number
                                  description: The greatest number.
                      prompts:
                        type: array
                        items:
                          type: string
                      methods:
                        type: array
                        items:
                          type: string
                limits:
                  type: array
                  description: Rate limits for this name alone.
                  maxItems: 8
                  items:
                    type: object
                    required:
                      - rate
                    properties:
                      tool:
                        type: string
                        description: Only calls of this tool.
                      method:
                        type: string
                        description: Only calls of this method.
                      per:
                        type: string
                        description: Whether each caller has a count of its own.
                        enum:
                          - caller
                          - all
                      rate:
                        type: string
                        description: Such as 600/min.
            status:
              type: object
              required:
                - gateway
                - conditions
              properties:
                gateway:
                  type: string
                  description: The Gateway whose Waybill wrote this.
                label:
                  type: string
                  description: Its name in labels, logs and approvals.
                url:
                  type: string
                  description: Where clients call it.
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      lastTransitionTime:
                        type: string
