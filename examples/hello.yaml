# A Handlebars template. Each key of the ConfigMap is a variable, and an edit to it shows in the next event.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
data:
  name: World
---
apiVersion: samples.knative.dev/v1alpha1
kind: SampleSource
metadata:
  name: hello
spec:
  interval: 2s
  messageTemplate: 'Hello {{name}}, this is event {{sequence}}'
  configMapRef:
    name: greeting
  sink:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: event-display
