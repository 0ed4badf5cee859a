# A Go template, over the same ConfigMap as hello.yaml. The leading dots tell the two languages apart.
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
  name: greeting
spec:
  interval: 5s
  messageTemplate: '{{if eq .sequence 0}}Hello{{else}}Hello again{{end}}, {{.name | upper}}!'
  configMapRef:
    name: greeting
  sink:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: event-display
