# The kinds of group karpenter.sh, as Auto Mode serves them. The fields and bounds are those of the schemas published in
# December 2024, with what the EKS user guide has gained since (create-node-pool, auto-static-capacity).
anchors:
  - &text { type: string }
  - &ready '.status.conditions[?(@.type=="Ready")].status'
  - &qualifiedName
    type: string
    pattern: '^([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*/)?[[:alnum:]]([\w.-]*[[:alnum:]])?$'
  - &durationOrNever { type: string, pattern: '^((\d+[smh])+|Never)$' }
  - &resources
    type: object
    additionalProperties:
      x-kubernetes-int-or-string: true
      anyOf: [{ type: integer }, { type: string }]
      pattern: '^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?(\d+\.?\d*|\.\d+))?$'
  - &taints
    type: array
    items:
      type: object
      required: [key, effect]
      properties:
        key: *qualifiedName
        value: *qualifiedName
        effect: { type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute] }
        timeAdded: { type: string, format: date-time }
  - &nodeProperties
    taints: *taints
    startupTaints: *taints
    expireAfter: { <<: *durationOrNever, default: 336h }
    terminationGracePeriod: { type: string, pattern: '^(\d+[smh])+$' }
    nodeClassRef:
      type: object
      required: [group, kind, name]
      properties:
        group: { type: string, pattern: "^[^/]+$" }
        kind: { type: string, minLength: 1 }
        name: { type: string, minLength: 1 }
      x-kubernetes-validations:
        - { rule: oldSelf.group == self.group, message: group is immutable }
        - { rule: oldSelf.kind == self.kind, message: kind is immutable }
    requirements:
      type: array
      maxItems: 100
      items:
        type: object
        required: [key, operator]
        properties:
          key: { <<: *qualifiedName, maxLength: 316, x-label-key: self }
          operator: { type: string, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt] }
          values: { type: array, items: *text }
          minValues: { type: integer, minimum: 1, maximum: 50 }
        x-kubernetes-validations:
          - rule: self.operator != 'In' || (has(self.values) && size(self.values) > 0)
            message: operator In needs a value
          - rule: "!(self.operator in ['Gt', 'Lt']) || (has(self.values) && size(self.values) == 1 && int(self.values[0]) >= 0)"
            message: operators Gt and Lt need one whole number, zero or more
          - rule: self.operator != 'In' || !has(self.minValues) || (has(self.values) && size(self.values) >= self.minValues)
            message: there are fewer values than minValues

kinds:
  - kind: NodePool
    plural: nodepools
    columns: { NodeClass: .spec.template.spec.nodeClassRef.name, Nodes: .status.resources.nodes, Ready: *ready }
    status: { nodes: { type: integer }, resources: *resources }
    spec:
      required: [template]
      x-kubernetes-validations:
        - { rule: has(oldSelf.replicas) == has(self.replicas), message: a pool cannot gain or lose replicas }
        - { rule: "!(has(self.replicas) && has(self.weight))", message: a pool with replicas takes no weight }
        - rule: "!(has(self.replicas) && has(self.limits)) || self.limits.all(name, name == 'nodes')"
          message: a pool with replicas takes no limit but nodes
      properties:
        limits: *resources
        weight: { type: integer, minimum: 1, maximum: 100 }
        replicas: { type: integer, minimum: 0 }
        disruption:
          type: object
          default: { consolidateAfter: 0s }
          required: [consolidateAfter]
          properties:
            consolidateAfter: *durationOrNever
            consolidationPolicy:
              type: string
              enum: [WhenEmpty, WhenEmptyOrUnderutilized, Balanced]
              default: WhenEmptyOrUnderutilized
            budgets:
              type: array
              maxItems: 50
              default: [{ nodes: 10% }]
              items:
                type: object
                required: [nodes]
                properties:
                  nodes: { type: string, default: 10%, pattern: '^(\d+|(\d\d?|100)%)$' }
                  duration: { type: string, pattern: '^(\d+h(\d+m)?|\d+m)(0s)?$' }
                  schedule:
                    type: string
                    pattern: '^@(annually|yearly|monthly|weekly|daily|midnight|hourly)|.+(\s.+){4}$'
                  reasons:
                    type: array
                    items: { type: string, enum: [Underutilized, Empty, Drifted, NodeNotHealthy] }
                x-kubernetes-validations:
                  - { rule: has(self.duration) == has(self.schedule), message: schedule and duration go together }
        template:
          type: object
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                annotations: { type: object, additionalProperties: *text }
                labels:
                  type: object
                  maxProperties: 100
                  x-label-key: each
                  additionalProperties:
                    { type: string, maxLength: 63, pattern: '^([[:alnum:]]([\w.-]*[[:alnum:]])?)?$' }
            spec:
              type: object
              required: [nodeClassRef, requirements]
              properties: *nodeProperties
              x-kubernetes-validations:
                - rule: >-
                    self.nodeClassRef.group != 'eks.amazonaws.com' || self.nodeClassRef.kind != 'NodeClass'
                    || self.expireAfter != 'Never'
                  message: expireAfter may not be set to Never
                - rule: >-
                    self.nodeClassRef.group != 'eks.amazonaws.com' || self.nodeClassRef.kind != 'NodeClass'
                    || self.expireAfter == 'Never' || duration(self.expireAfter)
                    + duration(has(self.terminationGracePeriod) ? self.terminationGracePeriod : '24h') <= duration('504h')
                  # This is EKS's exact error message, since users search for it.
                  message: the sum of expireAfter and terminationGracePeriod (defaulted to 24h) may not exceed 21 days

  - kind: NodeClaim
    plural: nodeclaims
    columns:
      Type: .metadata.labels.node\.kubernetes\.io/instance-type
      Capacity: .metadata.labels.karpenter\.sh/capacity-type
      Zone: .metadata.labels.topology\.kubernetes\.io/zone
      Node: .status.nodeName
      Ready: *ready
    status: { nodeName: *text, providerID: *text, capacity: *resources, allocatable: *resources }
    spec:
      required: [nodeClassRef, requirements]
      properties:
        <<: *nodeProperties
        resources: { type: object, properties: { requests: *resources } }
