# Generated from src/runtime/install and src/sample/api by hack/update-codegen.sh. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: samplesources.samples.knative.dev
  labels:
    duck.knative.dev/source: 'true'
    eventing.knative.dev/source: 'true'
    knative.dev/crd-install: 'true'
    app.kubernetes.io/component: api
  annotations:
    registry.knative.dev/eventTypes: '[{"type":"dev.knative.sample","description":"A tick of a source that sets no eventType."}]'
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: samples.knative.dev
  scope: Namespaced
  names:
    kind: SampleSource
    plural: samplesources
    singular: samplesource
    categories:
      - all
      - knative
      - eventing
      - sources
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      selectableFields:
        - jsonPath: .status.status
      additionalPrinterColumns:
        - name: Status
          type: string
          jsonPath: .status.status
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Delivering
          type: string
          jsonPath: .status.conditions[?(@.type=="Delivering")].status
        - name: Sent
          type: integer
          jsonPath: .status.progress.sent
        - name: Failed
          type: integer
          jsonPath: .status.progress.failed
        - name: Last-Success
          type: date
          jsonPath: .status.progress.lastSuccessTime
        - name: Behind
          type: string
          jsonPath: .status.progress.behind
        - name: Schedule
          type: string
          jsonPath: .spec['schedule','interval','startAt']
        - name: Next
          type: string
          jsonPath: .status.progress.nextTickTime
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.message)].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Sink
          type: string
          jsonPath: .status.sinkUriWithoutQuery
        - name: Timezone
          type: string
          jsonPath: .spec.timezone
          priority: 1
        - name: Skipped
          type: integer
          jsonPath: .status.progress.skipped
          priority: 1
        - name: Error
          type: string
          jsonPath: .status.progress.lastError
          priority: 1
      schema:
        openAPIV3Schema:
          description: A SampleSource sends templated CloudEvents to a sink, at an interval or on a cron schedule.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What to send, when, and where to.
              type: object
              properties:
                interval:
                  description: 'The time between ticks, such as `500ms`, `2h45m` or `1d`. Unset or empty, with no `schedule`: `10s`.'
                  maxLength: 64
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - rule: "self == '' || (type(self) == string && (self.matches(r'^[-+]?(0|((\\d+(\\.\\d*)?|\\.\\d+)([nuµμm]?s|m|h))+)$') ? duration(self) >= duration('1ms') : self.matches(r'^(\\d*\\.)?\\d+ *[A-Za-z]+$') && !self.endsWith('M') && {'millisecond': 1, 'milliseconds': 1, 'msec': 1, 'msecs': 1, 'second': 1000, 'seconds': 1000, 'sec': 1000, 'secs': 1000, 'minute': 60000, 'minutes': 60000, 'min': 60000, 'mins': 60000, 'hour': 3600000, 'hours': 3600000, 'hr': 3600000, 'hrs': 3600000, 'day': 86400000, 'days': 86400000, 'week': 604800000, 'weeks': 604800000, 'year': 31557600000, 'years': 31557600000, 'yr': 31557600000, 'yrs': 31557600000, 'ms': 1, 's': 1000, 'm': 60000, 'h': 3600000, 'd': 86400000, 'w': 604800000, 'y': 31557600000}[?self.lowerAscii().find('[a-z]+')].optMap(unitMs, int(double(self.find('[0-9.]+')) * double(unitMs) * 1e6 + 0.5) >= 1000000).orValue(false)))"
                      message: must be a duration from 1ms to 292 years, with a unit, such as 500ms, 10s, 2h45m or 1d
                schedule:
                  description: 'A cron expression in place of `interval`: 5 fields, 6 with seconds first, or a word such as `@daily`. It may have several, one on each line.'
                  type: string
                  maxLength: 1024
                  x-kubernetes-validations:
                    - rule: self == '' || (self.matches(r'^[ \t\r\n]*((CRON_)?TZ=[A-Za-z][A-Za-z0-9_+/-]*[ \t\r\n]+)?(@every[ -~]*|(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|[0-9A-Za-z*?,/#-]+([ \t]+[0-9A-Za-z*?,/#-]+){4,5})([ \t\r]*\n[ \t\r\n]*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|[0-9A-Za-z*?,/#-]+([ \t]+[0-9A-Za-z*?,/#-]+){4,5})){0,15}|cron\([0-9A-Za-z*?,/#-]+([ \t]+[0-9A-Za-z*?,/#-]+){4,5}\)|([0-9A-Za-z*?,/#-]+[ \t]+){3}(\?([ \t]+[0-9A-Za-z*?,/#-]+){2}|([0-9A-Za-z*?,/#-]+[ \t]+){2}\?)[ \t]+[0-9A-Za-z*?,/#-]+)[ \t\r\n]*$'))
                      message: must be 5 or 6 cron fields, such as "*/5 * * * *", or one of @yearly, @annually, @monthly, @weekly, @daily, @midnight, @hourly; or up to 16 such lines, with any zone before the first
                    - rule: "!self.contains('@every')"
                      message: cannot use @every; set spec.interval instead
                    - rule: oldSelf == optional.of(self) || [self.find(r'TZ=[A-Za-z][A-Za-z0-9_+/-]*').replace('TZ=', '')].all(zone, zone.upperAscii() in ['', 'UTC'] || zone.matches(r'^[A-Za-z][A-Za-z0-9_+/-]*$') && zone != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(zone) >= 0)
                      message: must name an IANA time zone after TZ=, if it has that prefix
                      optionalOldSelf: true
                timezone:
                  description: 'The IANA time zone, such as `Europe/Berlin`, of `schedule`, of `excludeDates` and of dates in templates. With it, an `interval` of whole days keeps its local time of day. Default: UTC.'
                  type: string
                  maxLength: 64
                  x-kubernetes-validations:
                    - rule: oldSelf == optional.of(self) || [self].all(zone, zone.upperAscii() in ['', 'UTC'] || zone.matches(r'^[A-Za-z][A-Za-z0-9_+/-]*$') && zone != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(zone) >= 0)
                      message: must be an IANA time zone, such as Europe/Berlin
                      optionalOldSelf: true
                excludeDates:
                  description: Local dates, such as `2030-12-25`, on which a `schedule` or an `interval` of whole days has no tick.
                  type: array
                  maxItems: 400
                  items:
                    description: A date, as YYYY-MM-DD.
                    type: string
                    maxLength: 40
                    x-kubernetes-validations:
                      - rule: '!format.date().validate(self).hasValue()'
                        message: must be a valid date
                        messageExpression: "'must be a valid date: %s; write it like 2030-01-31'.format([format.date().validate(self).value()[0]])"
                startAt:
                  description: No tick is due before this time, such as `2030-01-31T09:00:00Z`.
                  type: string
                  maxLength: 4096
                  x-kubernetes-validations:
                    - rule: self == '' || (!format.datetime().validate(self).hasValue())
                      message: must be a valid datetime
                      messageExpression: "'must be a valid datetime: %s; write it like 2030-01-31T09:00:00Z'.format([format.datetime().validate(self).value()[0]])"
                    - rule: "!(!format.datetime().validate(self).hasValue()) || !format.datetime().validate(self).hasValue() && self.matches(r'^(\\d{4}-\\d\\d-\\d\\d)[Tt](\\d\\d:\\d\\d:\\d\\d)(?:\\.(\\d{1,9}))?([Zz]|[+-](?:[01]\\d|2[0-3]):[0-5]\\d)$') && timestamp(self.upperAscii()) >= timestamp('0001-01-01T00:00:00Z')"
                      message: must be an RFC 3339 time in the years 1 to 9999, such as 2030-01-31T09:00:00Z
                endAt:
                  description: No tick is due after this time, and the source completes.
                  type: string
                  maxLength: 4096
                  x-kubernetes-validations:
                    - rule: self == '' || (!format.datetime().validate(self).hasValue())
                      message: must be a valid datetime
                      messageExpression: "'must be a valid datetime: %s; write it like 2030-01-31T09:00:00Z'.format([format.datetime().validate(self).value()[0]])"
                    - rule: "!(!format.datetime().validate(self).hasValue()) || !format.datetime().validate(self).hasValue() && self.matches(r'^(\\d{4}-\\d\\d-\\d\\d)[Tt](\\d\\d:\\d\\d:\\d\\d)(?:\\.(\\d{1,9}))?([Zz]|[+-](?:[01]\\d|2[0-3]):[0-5]\\d)$') && timestamp(self.upperAscii()) >= timestamp('0001-01-01T00:00:00Z')"
                      message: must be an RFC 3339 time in the years 1 to 9999, such as 2030-01-31T09:00:00Z
                count:
                  description: The number of ticks after which the source completes.
                  type: integer
                  minimum: 1
                  maximum: 9007199254740991
                jitter:
                  description: Delays each send by up to this much. The event's `time` stays the scheduled one.
                  maxLength: 64
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - rule: "self == '' || (type(self) == string && (self.matches(r'^[-+]?(0|((\\d+(\\.\\d*)?|\\.\\d+)([nuµμm]?s|m|h))+)$') ? duration(self) >= duration('0s') : self.matches(r'^(\\d*\\.)?\\d+ *[A-Za-z]+$') && !self.endsWith('M') && {'millisecond': 1, 'milliseconds': 1, 'msec': 1, 'msecs': 1, 'second': 1000, 'seconds': 1000, 'sec': 1000, 'secs': 1000, 'minute': 60000, 'minutes': 60000, 'min': 60000, 'mins': 60000, 'hour': 3600000, 'hours': 3600000, 'hr': 3600000, 'hrs': 3600000, 'day': 86400000, 'days': 86400000, 'week': 604800000, 'weeks': 604800000, 'year': 31557600000, 'years': 31557600000, 'yr': 31557600000, 'yrs': 31557600000, 'ms': 1, 's': 1000, 'm': 60000, 'h': 3600000, 'd': 86400000, 'w': 604800000, 'y': 31557600000}[?self.lowerAscii().find('[a-z]+')].optMap(unitMs, int(double(self.find('[0-9.]+')) * double(unitMs) * 1e6 + 0.5) >= 0).orValue(false)))"
                      message: must be a duration from 0s to 292 years, with a unit, such as 500ms, 10s, 2h45m or 1d
                catchUp:
                  description: 'A tick is worth sending until it is older than this and a newer tick is due. So `0s` means "latest only". Default: `5m`.'
                  maxLength: 64
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - rule: "self == '' || (type(self) == string && (self.matches(r'^[-+]?(0|((\\d+(\\.\\d*)?|\\.\\d+)([nuµμm]?s|m|h))+)$') ? duration(self) >= duration('0s') : self.matches(r'^(\\d*\\.)?\\d+ *[A-Za-z]+$') && !self.endsWith('M') && {'millisecond': 1, 'milliseconds': 1, 'msec': 1, 'msecs': 1, 'second': 1000, 'seconds': 1000, 'sec': 1000, 'secs': 1000, 'minute': 60000, 'minutes': 60000, 'min': 60000, 'mins': 60000, 'hour': 3600000, 'hours': 3600000, 'hr': 3600000, 'hrs': 3600000, 'day': 86400000, 'days': 86400000, 'week': 604800000, 'weeks': 604800000, 'year': 31557600000, 'years': 31557600000, 'yr': 31557600000, 'yrs': 31557600000, 'ms': 1, 's': 1000, 'm': 60000, 'h': 3600000, 'd': 86400000, 'w': 604800000, 'y': 31557600000}[?self.lowerAscii().find('[a-z]+')].optMap(unitMs, int(double(self.find('[0-9.]+')) * double(unitMs) * 1e6 + 0.5) >= 0).orValue(false)))"
                      message: must be a duration from 0s to 292 years, with a unit, such as 500ms, 10s, 2h45m or 1d
                concurrencyPolicy:
                  description: 'With `Forbid`, a tick starts only once the one before it is settled. Default: `Allow`.'
                  type: string
                  enum:
                    - Allow
                    - Forbid
                messageTemplate:
                  description: "The event's body, as a Handlebars template (`Hello {{name}}`) or a Go template (`Hello {{.name}}`). Unset: a JSON heartbeat."
                  type: string
                  maxLength: 65536
                  x-kubernetes-validations:
                    - rule: size(bytes(self)) <= 65536
                      message: must be at most 64 KiB
                messageEncoding:
                  description: 'With `base64`, the rendered text is decoded and those bytes are the body. Unset: the text is the body.'
                  type: string
                  enum:
                    - base64
                    - ''
                templateEngine:
                  description: 'The language of the templates. Unset: detected from the template.'
                  type: string
                  enum:
                    - handlebars
                    - go
                    - ''
                contentType:
                  description: 'The media type of the body, which also decides how values are escaped, or `none` to send no type. Unset: `application/json` if the template renders a JSON object or array, `application/octet-stream` with `messageEncoding`, else `text/plain; charset=utf-8`.'
                  type: string
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: self == '' || (self == 'none' || self.matches(r'^[A-Za-z0-9][\w!#$&^.+-]*/[A-Za-z0-9][\w!#$&^.+-]*( *; *[\w!#$%&\x27*+.^\x60|~-]+=([\w!#$%&\x27*+.^\x60|~-]+|"([ !#-[\]-~]|\\[ -~])*"))*$'))
                      message: must be a media type, such as application/json or text/plain; charset=utf-8
                configMapRef:
                  description: A ConfigMap in the source's namespace. Each of its keys is a template variable.
                  type: object
                  properties:
                    name:
                      description: The name of the ConfigMap.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                          message: must be a valid dns1123Subdomain
                          messageExpression: "'must be a valid dns1123Subdomain: %s'.format([format.dns1123Subdomain().validate(self).value()[0]])"
                  required:
                    - name
                variables:
                  description: Template variables, and checks on the ConfigMap's.
                  type: array
                  maxItems: 64
                  items:
                    type: object
                    properties:
                      name:
                        description: The name that templates use, and the key in the ConfigMap.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[\w.-]+$')
                            message: must be letters, digits, '-', '_' or '.', like a ConfigMap key
                      value:
                        description: The value. It wins over the ConfigMap's; without it, the ConfigMap must have the key.
                        type: string
                        maxLength: 4096
                      format:
                        description: A Kubernetes format that the value must pass; or `json` to parse it into a list, map or number; or `csv` to parse it into a list of rows, each a map by the names in the first line.
                        type: string
                        enum:
                          - dns1123Label
                          - dns1123Subdomain
                          - dns1035Label
                          - dns1123LabelPrefix
                          - dns1123SubdomainPrefix
                          - dns1035LabelPrefix
                          - qualifiedName
                          - labelValue
                          - uri
                          - uuid
                          - byte
                          - date
                          - datetime
                          - json
                          - csv
                          - ''
                      delimiter:
                        description: 'What separates the fields under `format: csv`: a comma, semicolon, colon, vertical bar or tab. Default: a comma.'
                        type: string
                        maxLength: 16
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[,;:|\t]?$')
                            message: must be a comma, a semicolon, a colon, a vertical bar or a tab, which YAML reads from "\t" in double quotes
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "!has(self.value) || !has(self.format) || self.format in ['', 'json', 'csv'] || !format.named(self.format).value().validate(self.value).hasValue()"
                        message: must be valid in the variable's format
                        messageExpression: "self.format == 'uri' ? 'must be a valid uri: an absolute URI, or a path that starts with /' : 'must be a valid %s: %s%s'.format([self.format, format.named(self.format).value().validate(self.value).value()[0], self.format == 'date' ? '; write it like 2030-01-31' : self.format == 'datetime' ? '; write it like 2030-01-31T09:00:00Z' : ''])"
                        fieldPath: .value
                      - rule: "!has(self.delimiter) || self.delimiter == '' || has(self.format) && self.format == 'csv'"
                        message: 'needs format: csv'
                        fieldPath: .delimiter
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                eventType:
                  description: "A template for the CloudEvent's `type`. Default: `dev.knative.sample`."
                  type: string
                  maxLength: 1024
                  x-kubernetes-validations:
                    - rule: self.contains('{{') || self.matches(r'^[^\x00-\x1f\x7f-\x9f]*$')
                      message: must not hold line breaks or other control characters
                eventSource:
                  description: "The CloudEvent's `source`, a URI reference. Default: the path of this object in the Kubernetes API."
                  type: string
                  maxLength: 1024
                  x-kubernetes-validations:
                    - rule: self == '' || (self.matches(r'^((([A-Za-z][A-Za-z0-9+.-]*:)?//(([\w.~!$&\x27()*+,;=:-]|%[0-9A-Fa-f]{2})*@)?(\[[0-9A-Fa-f:.]+\]|[\w.~!$&\x27()*+,;=-]*)(:\d*)?|([A-Za-z][A-Za-z0-9+.-]*:/?|/)([\w.~!$&\x27()*+,;=:@-]|%[0-9A-Fa-f]{2})+|([\w.~!$&\x27()*+,;=@-]|%[0-9A-Fa-f]{2})+)(/([\w.~!$&\x27()*+,;=:@/-]|%[0-9A-Fa-f]{2})*)?|([A-Za-z][A-Za-z0-9+.-]*:)?/)(\?([\w.~!$&\x27()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*)?(#([\w.~!$&\x27()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*)?$'))
                      message: must be a URI reference, such as /orders, example.com/orders or urn:shop:orders, with other characters percent-encoded
                eventSubject:
                  description: A template for the CloudEvent's `subject`.
                  type: string
                  maxLength: 4096
                eventId:
                  description: "A template for the CloudEvent's `id`, such as `billing-{{time}}`. It must differ for every tick. Default: a UUID."
                  type: string
                  maxLength: 1024
                eventExtensions:
                  description: Extension attributes that can differ from event to event, such as `partitionkey`. Their names are sent in lower case.
                  type: object
                  maxProperties: 64
                  x-kubernetes-validations:
                    - rule: self.all(name, name.matches(r'^[A-Za-z0-9]{1,63}$'))
                      message: must have names of 1 to 63 letters and digits
                      messageExpression: '''the name "%s" must be 1 to 63 letters and digits''.format([self.filter(name, !(name.matches(r''^[A-Za-z0-9]{1,63}$'')))[0]])'
                    - rule: self.all(name, self.exists_one(other, other.lowerAscii() == name.lowerAscii()))
                      message: cannot have two names that differ only by case
                      messageExpression: '''the name "%s" differs from another only by case, and names are sent in lower case''.format([self.filter(name, !(self.exists_one(other, other.lowerAscii() == name.lowerAscii())))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'type')
                      message: cannot set the reserved attribute type
                      messageExpression: '''the name "%s" is reserved: set spec.eventType instead''.format([self.filter(name, !(name.lowerAscii() != ''type''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'source')
                      message: cannot set the reserved attribute source
                      messageExpression: '''the name "%s" is reserved: set spec.eventSource instead''.format([self.filter(name, !(name.lowerAscii() != ''source''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'subject')
                      message: cannot set the reserved attribute subject
                      messageExpression: '''the name "%s" is reserved: set spec.eventSubject instead''.format([self.filter(name, !(name.lowerAscii() != ''subject''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'datacontenttype')
                      message: cannot set the reserved attribute datacontenttype
                      messageExpression: '''the name "%s" is reserved: set spec.contentType instead''.format([self.filter(name, !(name.lowerAscii() != ''datacontenttype''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'data')
                      message: cannot set the reserved attribute data
                      messageExpression: '''the name "%s" is reserved: set spec.messageTemplate instead''.format([self.filter(name, !(name.lowerAscii() != ''data''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'time')
                      message: cannot set the reserved attribute time
                      messageExpression: '''the name "%s" is reserved: it is the time of the tick, from spec.interval or spec.schedule''.format([self.filter(name, !(name.lowerAscii() != ''time''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'id')
                      message: cannot set the reserved attribute id
                      messageExpression: '''the name "%s" is reserved: set spec.eventId instead''.format([self.filter(name, !(name.lowerAscii() != ''id''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'specversion')
                      message: cannot set the reserved attribute specversion
                      messageExpression: '''the name "%s" is reserved: CloudEvents defines it''.format([self.filter(name, !(name.lowerAscii() != ''specversion''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'dataschema')
                      message: cannot set the reserved attribute dataschema
                      messageExpression: '''the name "%s" is reserved: CloudEvents defines it''.format([self.filter(name, !(name.lowerAscii() != ''dataschema''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'schemaurl')
                      message: cannot set the reserved attribute schemaurl
                      messageExpression: '''the name "%s" is reserved: CloudEvents 0.3 gave it a meaning, so the JavaScript SDK misreads an event that has it''.format([self.filter(name, !(name.lowerAscii() != ''schemaurl''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'datacontentencoding')
                      message: cannot set the reserved attribute datacontentencoding
                      messageExpression: '''the name "%s" is reserved: CloudEvents 0.3 gave it a meaning, so the JavaScript SDK misreads an event that has it''.format([self.filter(name, !(name.lowerAscii() != ''datacontentencoding''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'sequence')
                      message: cannot set the reserved attribute sequence
                      messageExpression: '''the name "%s" is reserved: it is the number of the tick''.format([self.filter(name, !(name.lowerAscii() != ''sequence''))[0]])'
                    - rule: self.all(name, name.lowerAscii() != 'manual')
                      message: cannot set the reserved attribute manual
                      messageExpression: '''the name "%s" is reserved: it marks the events of a manual run''.format([self.filter(name, !(name.lowerAscii() != ''manual''))[0]])'
                  additionalProperties:
                    description: A template for the attribute's value. If it renders nothing, the attribute is left out.
                    type: string
                    maxLength: 4096
                ceOverrides:
                  description: Changes to every event, as in any Knative source. They win over `eventExtensions`.
                  type: object
                  properties:
                    extensions:
                      description: Extension attributes to add to every event. Their names are sent in lower case.
                      type: object
                      maxProperties: 64
                      x-kubernetes-validations:
                        - rule: self.all(name, name.matches(r'^[A-Za-z0-9]{1,63}$'))
                          message: must have names of 1 to 63 letters and digits
                          messageExpression: '''the name "%s" must be 1 to 63 letters and digits''.format([self.filter(name, !(name.matches(r''^[A-Za-z0-9]{1,63}$'')))[0]])'
                        - rule: self.all(name, self.exists_one(other, other.lowerAscii() == name.lowerAscii()))
                          message: cannot have two names that differ only by case
                          messageExpression: '''the name "%s" differs from another only by case, and names are sent in lower case''.format([self.filter(name, !(self.exists_one(other, other.lowerAscii() == name.lowerAscii())))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'type')
                          message: cannot set the reserved attribute type
                          messageExpression: '''the name "%s" is reserved: set spec.eventType instead''.format([self.filter(name, !(name.lowerAscii() != ''type''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'source')
                          message: cannot set the reserved attribute source
                          messageExpression: '''the name "%s" is reserved: set spec.eventSource instead''.format([self.filter(name, !(name.lowerAscii() != ''source''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'subject')
                          message: cannot set the reserved attribute subject
                          messageExpression: '''the name "%s" is reserved: set spec.eventSubject instead''.format([self.filter(name, !(name.lowerAscii() != ''subject''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'datacontenttype')
                          message: cannot set the reserved attribute datacontenttype
                          messageExpression: '''the name "%s" is reserved: set spec.contentType instead''.format([self.filter(name, !(name.lowerAscii() != ''datacontenttype''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'data')
                          message: cannot set the reserved attribute data
                          messageExpression: '''the name "%s" is reserved: set spec.messageTemplate instead''.format([self.filter(name, !(name.lowerAscii() != ''data''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'time')
                          message: cannot set the reserved attribute time
                          messageExpression: '''the name "%s" is reserved: it is the time of the tick, from spec.interval or spec.schedule''.format([self.filter(name, !(name.lowerAscii() != ''time''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'id')
                          message: cannot set the reserved attribute id
                          messageExpression: '''the name "%s" is reserved: set spec.eventId instead''.format([self.filter(name, !(name.lowerAscii() != ''id''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'specversion')
                          message: cannot set the reserved attribute specversion
                          messageExpression: '''the name "%s" is reserved: CloudEvents defines it''.format([self.filter(name, !(name.lowerAscii() != ''specversion''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'dataschema')
                          message: cannot set the reserved attribute dataschema
                          messageExpression: '''the name "%s" is reserved: CloudEvents defines it''.format([self.filter(name, !(name.lowerAscii() != ''dataschema''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'schemaurl')
                          message: cannot set the reserved attribute schemaurl
                          messageExpression: '''the name "%s" is reserved: CloudEvents 0.3 gave it a meaning, so the JavaScript SDK misreads an event that has it''.format([self.filter(name, !(name.lowerAscii() != ''schemaurl''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'datacontentencoding')
                          message: cannot set the reserved attribute datacontentencoding
                          messageExpression: '''the name "%s" is reserved: CloudEvents 0.3 gave it a meaning, so the JavaScript SDK misreads an event that has it''.format([self.filter(name, !(name.lowerAscii() != ''datacontentencoding''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'sequence')
                          message: cannot set the reserved attribute sequence
                          messageExpression: '''the name "%s" is reserved: it is the number of the tick''.format([self.filter(name, !(name.lowerAscii() != ''sequence''))[0]])'
                        - rule: self.all(name, name.lowerAscii() != 'manual')
                          message: cannot set the reserved attribute manual
                          messageExpression: '''the name "%s" is reserved: it marks the events of a manual run''.format([self.filter(name, !(name.lowerAscii() != ''manual''))[0]])'
                      additionalProperties:
                        description: The attribute's value, taken literally.
                        type: string
                        maxLength: 4096
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[^\x00-\x1f\x7f-\x9f]*$')
                            message: must not hold line breaks or other control characters
                sink:
                  description: 'Where events go: a `ref`, a `uri`, both, or a `uriFrom`.'
                  type: object
                  properties:
                    ref:
                      description: 'A Kubernetes Service, or any Addressable: an object with a URL in its `status.address`.'
                      type: object
                      properties:
                        apiVersion:
                          description: The API version of the object, such as `serving.knative.dev/v1`.
                          type: string
                          maxLength: 317
                          x-kubernetes-validations:
                            - rule: '!format.qualifiedName().validate(self).hasValue()'
                              message: must be a valid qualifiedName
                              messageExpression: "'must be a valid qualifiedName: %s'.format([format.qualifiedName().validate(self).value()[0]])"
                        kind:
                          description: The kind of the object, such as `Service` or `Broker`.
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[A-Za-z][A-Za-z0-9-]*$')
                              message: must be the name of a kind, such as Service or Broker
                        name:
                          description: The name of the object.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                              message: must be a valid dns1123Subdomain
                              messageExpression: "'must be a valid dns1123Subdomain: %s'.format([format.dns1123Subdomain().validate(self).value()[0]])"
                        namespace:
                          description: "The namespace of the object. Default: the source's own. An object in another must have an `allow-from` annotation that lists the source's."
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self == '' || (!format.dns1123Label().validate(self).hasValue())
                              message: must be a valid dns1123Label
                              messageExpression: "'must be a valid dns1123Label: %s'.format([format.dns1123Label().validate(self).value()[0]])"
                        address:
                          description: "The name of an entry in the object's `status.addresses`. Default: the first."
                          type: string
                          maxLength: 253
                      required:
                        - apiVersion
                        - kind
                        - name
                      x-kubernetes-validations:
                        - rule: self.apiVersion != 'v1' || self.kind != 'Service' || !format.dns1035Label().validate(self.name).hasValue()
                          message: "must be a valid dns1035Label for a Service: at most 63 lower case letters, digits or '-', starting with a letter"
                          fieldPath: .name
                    uri:
                      description: Alone, an absolute http or https URL. Beside `ref`, a path or query that is resolved against the object's URL.
                      type: string
                      maxLength: 4096
                      x-kubernetes-validations:
                        - rule: "!self.contains('{{')"
                          message: is not a template, so it cannot hold "{{"; to send an attribute of the event, use a header with valueFrom.attribute
                        - rule: self.matches(r'^[^#]*(#([^%]|%[0-9A-Fa-f]{2})*)?$')
                          message: 'must write a % after its # as %25, or Knative cannot read it'
                    CACerts:
                      description: PEM certificates of authorities to trust for this destination, beside the usual ones.
                      type: string
                      maxLength: 262144
                      x-kubernetes-validations:
                        - rule: self == '' || self.contains('-----BEGIN CERTIFICATE-----')
                          message: must hold a PEM certificate, which starts with -----BEGIN CERTIFICATE-----
                    audience:
                      description: The OIDC audience of the destination. With one, each request carries a token of `serviceAccountName`.
                      type: string
                      maxLength: 1024
                    uriFrom:
                      description: The whole URL from a Secret, in place of `ref` and `uri`. Only its scheme, host and port are shown.
                      type: object
                      properties:
                        secretKeyRef:
                          description: A key of a Secret in the source's namespace.
                          type: object
                          properties:
                            name:
                              description: The name of the Secret.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                                  message: must be a valid dns1123Subdomain
                                  messageExpression: "'must be a valid dns1123Subdomain: %s'.format([format.dns1123Subdomain().validate(self).value()[0]])"
                            key:
                              description: The key in the Secret.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[\w.-]+$')
                                  message: must consist of letters, digits, '-', '_' or '.'
                          required:
                            - name
                            - key
                      required:
                        - secretKeyRef
                  x-kubernetes-validations:
                    - rule: (has(self.ref) || has(self.uri)) != has(self.uriFrom)
                      message: must have a ref or a uri, or else only a uriFrom
                    - rule: has(self.ref) || !has(self.uri) || !format.uri().validate(self.uri).hasValue() && self.uri.matches(r'^[Hh][Tt][Tt][Pp][Ss]?://([^/?#]*@)?(\[[0-9A-Fa-f:.]+\]|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)|([^/?#@:%<>[\]]*\.)?\d*[^\d./?#@:%<>[\]][^./?#@:%<>[\]]*\.?)(:([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?([/?]|$)')
                      message: must be an absolute http or https URL, such as https://example.com/events, unless there is a ref
                      fieldPath: .uri
                    - rule: "!has(self.ref) || !has(self.uri) || !format.uri().validate('/' + self.uri).hasValue() && !self.uri.matches(r'^( |//|[^/?#]*:)|\\\\')"
                      message: must be relative beside a ref, such as /path, path or ?query, and cannot name a host
                      fieldPath: .uri
                headers:
                  description: HTTP headers for each request to the sink. The dead-letter sink gets none of them.
                  type: array
                  maxItems: 16
                  items:
                    type: object
                    properties:
                      name:
                        description: The name of the header, such as `Authorization`.
                        type: string
                        maxLength: 128
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[\w!#$%&\x27*+.^`|~-]+$')
                            message: must be the name of an HTTP header, such as X-Api-Key
                          - rule: "!self.lowerAscii().matches(r'^(ce-|proxy-|(connection|content-encoding|content-length|content-type|expect|host|http2-settings|keep-alive|kn-namespace|te|traceparent|tracestate|trailer|transfer-encoding|upgrade)$)')"
                            message: must not be a header that belongs to HTTP or CloudEvents, such as Host, Content-Type or Ce-Id
                      value:
                        description: The value, which anyone who may read the source can see.
                        type: string
                        maxLength: 8192
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[ -~]*$')
                            message: must be printable ASCII, with no line break or control character
                          - rule: "!self.contains('{{')"
                            message: is not a template, so it cannot hold "{{"; for a value that differs from event to event, use valueFrom.attribute
                      prefix:
                        description: Text to put before the value from `valueFrom`, such as `'Bearer '`.
                        type: string
                        maxLength: 256
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[ -~]*$')
                            message: must be printable ASCII, with no line break or control character
                          - rule: "!self.contains('{{')"
                            message: is not a template, so it cannot hold "{{"; for a value that differs from event to event, use valueFrom.attribute
                      valueFrom:
                        description: Where the value comes from.
                        type: object
                        properties:
                          secretKeyRef:
                            description: A key of a Secret in the source's namespace. Trailing white space is dropped.
                            type: object
                            properties:
                              name:
                                description: The name of the Secret.
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                                    message: must be a valid dns1123Subdomain
                                    messageExpression: "'must be a valid dns1123Subdomain: %s'.format([format.dns1123Subdomain().validate(self).value()[0]])"
                              key:
                                description: The key in the Secret.
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[\w.-]+$')
                                    message: must consist of letters, digits, '-', '_' or '.'
                            required:
                              - name
                              - key
                          attribute:
                            description: An attribute of the event, such as `id`. An event that lacks it is sent without the header.
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]+$')
                                message: must be the name of an attribute in lower case, such as id
                        x-kubernetes-validations:
                          - rule: has(self.secretKeyRef) != has(self.attribute)
                            message: must have either a secretKeyRef or an attribute
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: (has(self.value) && self.value != '') != has(self.valueFrom)
                        message: must have either a value or a valueFrom
                      - rule: "!has(self.prefix) || self.prefix == '' || has(self.valueFrom)"
                        message: needs a valueFrom
                        fieldPath: .prefix
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  x-kubernetes-validations:
                    - rule: self.all(a, self.all(b, a.name == b.name || a.name.lowerAscii() != b.name.lowerAscii()))
                      message: must not have names that differ only in case
                delivery:
                  description: Retries, timeouts and the dead-letter sink.
                  type: object
                  properties:
                    retry:
                      description: 'How many times to retry a failed send. Unset: for as long as the event is worth sending, or 5 times if there is a dead-letter sink and no `catchUp`.'
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    backoffPolicy:
                      description: 'How the wait grows from one retry to the next. Default: `exponential`.'
                      type: string
                      enum:
                        - linear
                        - exponential
                    backoffDelay:
                      description: 'The wait that `backoffPolicy` starts from, in ISO 8601. Default: `PT0.2S`.'
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: self == '' || (self.matches(r'^P(?:(\d+(?:[.,]\d+)?)Y)?(?:(\d+(?:[.,]\d+)?)M)?(?:(\d+(?:[.,]\d+)?)W)?(?:(\d+(?:[.,]\d+)?)D)?(?:T(?:(\d+(?:[.,]\d+)?)H)?(?:(\d+(?:[.,]\d+)?)M)?(?:(\d+(?:[.,]\d+)?)S)?)?$') && !self.matches('[PT]$'))
                          message: must be an ISO 8601 duration, such as PT0.5S, PT30S or PT5M
                    timeout:
                      description: 'How long one attempt may take, in ISO 8601. Default: `PT5M`, or `PT1H` under a `concurrencyPolicy` of `Forbid`.'
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: self == '' || (self.matches(r'^P(?:(\d+(?:[.,]\d+)?)Y)?(?:(\d+(?:[.,]\d+)?)M)?(?:(\d+(?:[.,]\d+)?)W)?(?:(\d+(?:[.,]\d+)?)D)?(?:T(?:(\d+(?:[.,]\d+)?)H)?(?:(\d+(?:[.,]\d+)?)M)?(?:(\d+(?:[.,]\d+)?)S)?)?$') && !self.matches('[PT]$'))
                          message: must be an ISO 8601 duration, such as PT0.5S, PT30S or PT5M
                        - rule: self == '' || self.matches('[1-9]')
                          message: must be longer than zero
                    retryAfterMax:
                      description: "The longest wait that a sink's Retry-After header can ask for, in ISO 8601. `PT0S` ignores it. Default: `PT5M`."
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: self == '' || (self.matches(r'^P(?:(\d+(?:[.,]\d+)?)Y)?(?:(\d+(?:[.,]\d+)?)M)?(?:(\d+(?:[.,]\d+)?)W)?(?:(\d+(?:[.,]\d+)?)D)?(?:T(?:(\d+(?:[.,]\d+)?)H)?(?:(\d+(?:[.,]\d+)?)M)?(?:(\d+(?:[.,]\d+)?)S)?)?$') && !self.matches('[PT]$'))
                          message: must be an ISO 8601 duration, such as PT0.5S, PT30S or PT5M
                    format:
                      description: 'The CloudEvents mode: `json` is structured, and `binary` puts the attributes in headers. Unset: binary, unless an attribute has `%`, `"` or characters outside printable ASCII and the sink is no webhook.'
                      type: string
                      enum:
                        - json
                        - binary
                    deadLetterSink:
                      description: Where an event goes when it cannot be delivered to the sink.
                      type: object
                      properties:
                        ref:
                          description: 'A Kubernetes Service, or any Addressable: an object with a URL in its `status.address`.'
                          type: object
                          properties:
                            apiVersion:
                              description: The API version of the object, such as `serving.knative.dev/v1`.
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                                - rule: '!format.qualifiedName().validate(self).hasValue()'
                                  message: must be a valid qualifiedName
                                  messageExpression: "'must be a valid qualifiedName: %s'.format([format.qualifiedName().validate(self).value()[0]])"
                            kind:
                              description: The kind of the object, such as `Service` or `Broker`.
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[A-Za-z][A-Za-z0-9-]*$')
                                  message: must be the name of a kind, such as Service or Broker
                            name:
                              description: The name of the object.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                                  message: must be a valid dns1123Subdomain
                                  messageExpression: "'must be a valid dns1123Subdomain: %s'.format([format.dns1123Subdomain().validate(self).value()[0]])"
                            namespace:
                              description: "The namespace of the object. Default: the source's own. An object in another must have an `allow-from` annotation that lists the source's."
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self == '' || (!format.dns1123Label().validate(self).hasValue())
                                  message: must be a valid dns1123Label
                                  messageExpression: "'must be a valid dns1123Label: %s'.format([format.dns1123Label().validate(self).value()[0]])"
                            address:
                              description: "The name of an entry in the object's `status.addresses`. Default: the first."
                              type: string
                              maxLength: 253
                          required:
                            - apiVersion
                            - kind
                            - name
                          x-kubernetes-validations:
                            - rule: self.apiVersion != 'v1' || self.kind != 'Service' || !format.dns1035Label().validate(self.name).hasValue()
                              message: "must be a valid dns1035Label for a Service: at most 63 lower case letters, digits or '-', starting with a letter"
                              fieldPath: .name
                        uri:
                          description: Alone, an absolute http or https URL. Beside `ref`, a path or query that is resolved against the object's URL.
                          type: string
                          maxLength: 4096
                          x-kubernetes-validations:
                            - rule: "!self.contains('{{')"
                              message: is not a template, so it cannot hold "{{"; to send an attribute of the event, use a header with valueFrom.attribute
                            - rule: self.matches(r'^[^#]*(#([^%]|%[0-9A-Fa-f]{2})*)?$')
                              message: 'must write a % after its # as %25, or Knative cannot read it'
                        CACerts:
                          description: PEM certificates of authorities to trust for this destination, beside the usual ones.
                          type: string
                          maxLength: 262144
                          x-kubernetes-validations:
                            - rule: self == '' || self.contains('-----BEGIN CERTIFICATE-----')
                              message: must hold a PEM certificate, which starts with -----BEGIN CERTIFICATE-----
                        audience:
                          description: The OIDC audience of the destination. With one, each request carries a token of `serviceAccountName`.
                          type: string
                          maxLength: 1024
                      x-kubernetes-validations:
                        - rule: has(self.ref) || has(self.uri)
                          message: must have a ref or a uri
                        - rule: has(self.ref) || !has(self.uri) || !format.uri().validate(self.uri).hasValue() && self.uri.matches(r'^[Hh][Tt][Tt][Pp][Ss]?://([^/?#]*@)?(\[[0-9A-Fa-f:.]+\]|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)|([^/?#@:%<>[\]]*\.)?\d*[^\d./?#@:%<>[\]][^./?#@:%<>[\]]*\.?)(:([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?([/?]|$)')
                          message: must be an absolute http or https URL, such as https://example.com/events, unless there is a ref
                          fieldPath: .uri
                        - rule: "!has(self.ref) || !has(self.uri) || !format.uri().validate('/' + self.uri).hasValue() && !self.uri.matches(r'^( |//|[^/?#]*:)|\\\\')"
                          message: must be relative beside a ref, such as /path, path or ?query, and cannot name a host
                          fieldPath: .uri
                serviceAccountName:
                  description: 'The service account that events are sent as, when the sink has an OIDC audience. Default: an account of its own.'
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self == '' || (!format.dns1123Subdomain().validate(self).hasValue())
                      message: must be a valid dns1123Subdomain
                      messageExpression: "'must be a valid dns1123Subdomain: %s'.format([format.dns1123Subdomain().validate(self).value()[0]])"
                suspend:
                  description: Pauses the source while true. Events that were waiting are sent when it resumes.
                  type: boolean
                method:
                  description: 'The HTTP method for the sink. Default: `POST`. Any other takes an author who may create Pods in the namespace.'
                  type: string
                  enum:
                    - POST
                    - PUT
                    - PATCH
                    - DELETE
                    - GET
                signing:
                  description: Signs each request to the sink, as the Standard Webhooks specification says.
                  type: object
                  properties:
                    secretKeyRef:
                      description: A key of a Secret, whose value starts with `whsec_`.
                      type: object
                      properties:
                        name:
                          description: The name of the Secret.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                              message: must be a valid dns1123Subdomain
                              messageExpression: "'must be a valid dns1123Subdomain: %s'.format([format.dns1123Subdomain().validate(self).value()[0]])"
                        key:
                          description: The key in the Secret.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[\w.-]+$')
                              message: must consist of letters, digits, '-', '_' or '.'
                      required:
                        - name
                        - key
                  required:
                    - secretKeyRef
              required:
                - sink
              x-kubernetes-validations:
                - rule: "!has(self.schedule) || self.schedule == '' || !has(self.interval) || self.interval == ''"
                  message: cannot be set together with interval
                  fieldPath: .schedule
                - rule: "!has(self.timezone) || self.timezone == '' || !has(self.schedule) || !self.schedule.contains('TZ=')"
                  message: cannot be set when the schedule names a zone of its own
                  fieldPath: .timezone
                - rule: "!(has(self.startAt) && has(self.endAt) && !format.datetime().validate(self.startAt).hasValue() && self.startAt.matches(r'^(\\d{4}-\\d\\d-\\d\\d)[Tt](\\d\\d:\\d\\d:\\d\\d)(?:\\.(\\d{1,9}))?([Zz]|[+-](?:[01]\\d|2[0-3]):[0-5]\\d)$') && timestamp(self.startAt.upperAscii()) >= timestamp('0001-01-01T00:00:00Z') && !format.datetime().validate(self.endAt).hasValue() && self.endAt.matches(r'^(\\d{4}-\\d\\d-\\d\\d)[Tt](\\d\\d:\\d\\d:\\d\\d)(?:\\.(\\d{1,9}))?([Zz]|[+-](?:[01]\\d|2[0-3]):[0-5]\\d)$') && timestamp(self.endAt.upperAscii()) >= timestamp('0001-01-01T00:00:00Z')) || timestamp(self.endAt.upperAscii()) > timestamp(self.startAt.upperAscii())"
                  message: must be after startAt
                  fieldPath: .endAt
                - rule: self.?method.orValue('') != 'GET' || self.?delivery.?format.orValue('') != 'json'
                  message: cannot be GET with the delivery.format json, which needs a body
                  fieldPath: .method
                - rule: "!has(self.signing) || !has(self.headers) || !self.headers.exists(h, h.name.lowerAscii().matches(r'^webhook-(id|timestamp|signature)$'))"
                  message: sets Webhook-Id, Webhook-Timestamp and Webhook-Signature, so headers cannot
                  fieldPath: .signing
                - rule: self.?method.orValue('') != 'GET' || self.?messageTemplate.orValue('') == ''
                  message: cannot be GET beside a messageTemplate, since a GET has no body
                  fieldPath: .method
                - rule: "!has(self.sink.ref) || !has(self.contentType) || !self.contentType.lowerAscii().matches(r'^application/cloudevents')"
                  message: cannot start with application/cloudevents for a sink with a ref, since a Broker takes such a body for the whole event; for structured mode, set delivery.format to json
                  fieldPath: .contentType
                - rule: "!has(self.headers) || self.headers.all(h, !has(h.valueFrom) || !has(h.valueFrom.attribute) || h.valueFrom.attribute in ['id', 'source', 'type', 'time', 'subject', 'specversion', 'datacontenttype', 'sequence', 'manual'] || has(self.eventExtensions) && self.eventExtensions.exists(name, name.lowerAscii() == h.valueFrom.attribute) || has(self.ceOverrides) && has(self.ceOverrides.extensions) && self.ceOverrides.extensions.exists(name, name.lowerAscii() == h.valueFrom.attribute))"
                  message: 'can take only an attribute that the events have: id, source, type, time, subject, specversion, datacontenttype, sequence, manual, or one of their extensions'
                  fieldPath: .headers
                - rule: "!has(self.messageEncoding) || self.messageEncoding == '' || has(self.messageTemplate) && self.messageTemplate != ''"
                  message: needs a messageTemplate to decode
                  fieldPath: .messageEncoding
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status describes.
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                conditions:
                  description: The state of the source.
                  type: array
                  items:
                    description: One aspect of the source.
                    type: object
                    properties:
                      type:
                        description: The aspect of the source that this is about, such as Ready, SinkProvided or Delivering.
                        type: string
                      status:
                        description: True, False or Unknown.
                        type: string
                      severity:
                        description: Info on the conditions that do not affect Ready.
                        type: string
                      reason:
                        description: The cause, as one word.
                        type: string
                      message:
                        description: The cause, as a sentence.
                        type: string
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                    required:
                      - type
                      - status
                status:
                  description: 'One word: Pending, Running, Suspended, Completed, or Incomplete if it ended with a tick not sent.'
                  type: string
                sinkUri:
                  description: Where events are sent, without any credentials. Of a `uriFrom`, only the scheme, host and port.
                  type: string
                sinkUriWithoutQuery:
                  description: '`sinkUri` as `kubectl get` shows it: without the query, which may hold a key.'
                  type: string
                sinkCACerts:
                  description: The certificates, in PEM, that are trusted for the sink.
                  type: string
                sinkAudience:
                  description: The OIDC audience of the sink.
                  type: string
                deadLetterSinkUri:
                  description: Where events that the sink did not take are sent, without any credentials.
                  type: string
                ceAttributes:
                  description: The attributes of the events, for filters in Triggers. An entry with no type stands for any other types.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        description: The type attribute.
                        type: string
                      source:
                        description: The source attribute.
                        type: string
                auth:
                  description: The identity of the sender, which an EventPolicy reads. It is set even while the source is not Ready.
                  type: object
                  properties:
                    serviceAccountName:
                      description: The account that events are sent as.
                      type: string
                templateEngine:
                  description: 'The engine in effect: handlebars or go.'
                  type: string
                contentType:
                  description: The content type in effect.
                  type: string
                anchor:
                  description: The fixed point from which ticks are counted.
                  type: object
                  properties:
                    version:
                      description: The version of this format.
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    epoch:
                      description: Tells this schedule from the source's others. It only rises, and goes into the events' ids.
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    sequence:
                      description: The number of the first tick of this epoch.
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    time:
                      description: The time of that tick; for cron, the time from which to search for it.
                      type: string
                    originTime:
                      description: 'For calendar days with no startAt: a time that fixes their days and time of day. Default: time.'
                      type: string
                    previousEpoch:
                      description: The epoch that this one replaced.
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    previousTime:
                      description: The time of the last tick before this epoch, if there was one.
                      type: string
                    timing:
                      description: The fields of the spec from which the ticks are computed.
                      type: object
                      properties:
                        interval:
                          description: The interval, as Go prints it.
                          type: string
                        schedule:
                          description: The cron expression, without a zone prefix.
                          type: string
                        timezone:
                          description: The time zone.
                          type: string
                        excludeDates:
                          description: The local dates that have no tick, in order.
                          type: array
                          items:
                            type: string
                        startAt:
                          description: The start, in UTC.
                          type: string
                        endAt:
                          description: The end, in UTC.
                          type: string
                        count:
                          description: The number of ticks after which the source stops.
                          type: integer
                          minimum: -9007199254740991
                          maximum: 9007199254740991
                        suspend:
                          description: True while there are no ticks.
                          type: boolean
                    offsets:
                      description: "The zone's offsets from UTC that the ticks go by: times, with the offset between each and the next."
                      type: string
                  required:
                    - version
                    - epoch
                    - sequence
                    - time
                    - timing
                pastAnchors:
                  description: The earlier schedules that still owe ticks, oldest first.
                  type: array
                  items:
                    description: A schedule that was replaced. It ends where the next begins.
                    type: object
                    properties:
                      version:
                        description: The version of this format.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      epoch:
                        description: Tells this schedule from the source's others. It only rises, and goes into the events' ids.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      sequence:
                        description: The number of the first tick of this epoch.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      time:
                        description: The time of that tick; for cron, the time from which to search for it.
                        type: string
                      originTime:
                        description: 'For calendar days with no startAt: a time that fixes their days and time of day. Default: time.'
                        type: string
                      previousEpoch:
                        description: The epoch that this one replaced.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      previousTime:
                        description: The time of the last tick before this epoch, if there was one.
                        type: string
                      timing:
                        description: The fields of the spec from which the ticks are computed.
                        type: object
                        properties:
                          interval:
                            description: The interval, as Go prints it.
                            type: string
                          schedule:
                            description: The cron expression, without a zone prefix.
                            type: string
                          timezone:
                            description: The time zone.
                            type: string
                          excludeDates:
                            description: The local dates that have no tick, in order.
                            type: array
                            items:
                              type: string
                          startAt:
                            description: The start, in UTC.
                            type: string
                          endAt:
                            description: The end, in UTC.
                            type: string
                          count:
                            description: The number of ticks after which the source stops.
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          suspend:
                            description: True while there are no ticks.
                            type: boolean
                      offsets:
                        description: "The zone's offsets from UTC that the ticks go by: times, with the offset between each and the next."
                        type: string
                    required:
                      - version
                      - epoch
                      - sequence
                      - time
                      - timing
                progress:
                  description: What became of the ticks so far. Exact once the source is Completed.
                  type: object
                  properties:
                    sent:
                      description: Ticks that the sink acknowledged.
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    failed:
                      description: Ticks that were dead-lettered, or given up after an attempt.
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    skipped:
                      description: Ticks that were cancelled, or passed their deadline with no attempt and no dead-letter sink.
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    unsettled:
                      description: 'The ticks that were started and are in no total yet. A negative number ends a range: 4, -9 is 4 to 9.'
                      type: array
                      items:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                    lastSuccessTime:
                      description: When the sink last acknowledged an event.
                      type: string
                    lastError:
                      description: Why sends or renders fail. Cleared when they succeed again.
                      type: string
                    failingSince:
                      description: When a job's sends began to fail. Cleared by the next success, or if they are cancelled.
                      type: string
                    givenUpTime:
                      description: When a job's run was last given up. Cleared by the next success.
                      type: string
                    nextTickTime:
                      description: When the next tick was due, as of this report.
                      type: string
                    behind:
                      description: How late the oldest unsettled tick was, as of this report, such as 0s or 27s.
                      type: string
                  required:
                    - sent
                    - failed
                    - skipped
                history:
                  description: 'Manual runs, and ticks that are a minute or more apart, newest first: up to 10 that are running, and then the last 10 ticks, triggers and backfilled runs.'
                  type: array
                  items:
                    description: One run.
                    type: object
                    properties:
                      time:
                        description: The event's time.
                        type: string
                      outcome:
                        description: sent, dead_lettered, failed or skipped; running if not settled; missed if suspended.
                        type: string
                      attempts:
                        description: How many requests the sink got for it.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      code:
                        description: The sink's last HTTP status, if it gave one.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      answer:
                        description: 'If the last attempt failed: 256 characters of the answer with credentials masked, or why none came.'
                        type: string
                      durationMs:
                        description: How long the last attempt that has ended took.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      manual:
                        description: trigger or backfill, for a manual run.
                        type: string
                    required:
                      - time
                      - outcome
                      - attempts
                requests:
                  description: The manual runs that are under way, and the latest that are not. The last is the latest to start or end.
                  type: array
                  items:
                    description: One trigger or backfill.
                    type: object
                    properties:
                      kind:
                        description: The annotation that made the request.
                        type: string
                        enum:
                          - trigger
                          - backfill
                      request:
                        description: The first time in that annotation, which names the request.
                        type: string
                      state:
                        description: Running, Succeeded, Failed, Cancelled, Refused or Ignored.
                        type: string
                      message:
                        description: Why it was refused or ignored.
                        type: string
                      count:
                        description: How many events it has.
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      progress:
                        description: What became of them so far.
                        type: object
                        properties:
                          sent:
                            description: Ticks that the sink acknowledged.
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          failed:
                            description: Ticks that were dead-lettered, or given up after an attempt.
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          skipped:
                            description: Ticks that were cancelled, or passed their deadline with no attempt and no dead-letter sink.
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          unsettled:
                            description: 'The ticks that were started and are in no total yet. A negative number ends a range: 4, -9 is 4 to 9.'
                            type: array
                            items:
                              type: integer
                              minimum: -9007199254740991
                              maximum: 9007199254740991
                        required:
                          - sent
                          - failed
                          - skipped
                      plan:
                        description: What the events of a request are computed from, for as long as it runs.
                        type: object
                        properties:
                          acceptedTime:
                            description: When the request was accepted. Its deadline counts from then.
                            type: string
                          firstTime:
                            description: The time of its first event.
                            type: string
                          anchorTime:
                            description: A time of the schedule, which fixes where an interval falls.
                            type: string
                          timing:
                            description: The schedule as it was when the request was accepted.
                            type: object
                            properties:
                              interval:
                                description: The interval, as Go prints it.
                                type: string
                              schedule:
                                description: The cron expression, without a zone prefix.
                                type: string
                              timezone:
                                description: The time zone.
                                type: string
                              excludeDates:
                                description: The local dates that have no tick, in order.
                                type: array
                                items:
                                  type: string
                              startAt:
                                description: The start, in UTC.
                                type: string
                              endAt:
                                description: The end, in UTC.
                                type: string
                              count:
                                description: The number of ticks after which the source stops.
                                type: integer
                                minimum: -9007199254740991
                                maximum: 9007199254740991
                              suspend:
                                description: True while there are no ticks.
                                type: boolean
                          version:
                            description: "The version of the anchor's format that gives the schedule its meaning. Default: 2."
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          offsets:
                            description: "The zone's offsets from UTC that the ticks go by: times, with the offset between each and the next."
                            type: string
                        required:
                          - acceptedTime
                          - firstTime
                          - anchorTime
                          - timing
                    required:
                      - kind
                      - request
                      - state
                      - count
                lastCancel:
                  description: The latest cancel that was carried out.
                  type: object
                  properties:
                    request:
                      description: "The annotation's value, with single spaces: NOW, or NOW all."
                      type: string
                    time:
                      description: 'Up to when it cancels: NOW, or when it was carried out if that was earlier.'
                      type: string
                  required:
                    - request
                    - time
