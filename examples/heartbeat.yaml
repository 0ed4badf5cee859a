# The smallest useful source. With no template, each event is {"sequence":0,"heartbeat":"10s"}.
apiVersion: samples.knative.dev/v1alpha1
kind: SampleSource
metadata:
  name: heartbeat
spec:
  interval: 10s
  sink:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: event-display
