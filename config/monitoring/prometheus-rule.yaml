# Generated from hack/codegen by hack/update-codegen.sh. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: sample-source-controller
  namespace: knative-samples
spec:
  groups:
    - name: sample-source
      rules:
        - alert: SampleSourceBucketsUnheld
          expr: (16 - (sum by (namespace) (sample_source_buckets_held) or 0 * sum by (namespace) (last_over_time(sample_source_buckets_held[1h])) or on () vector(0))) > 0
          for: 1m
          labels:
            severity: critical
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: Some SampleSources have no replica.
            description: No replica holds {{ $value }} of the 16 buckets, or none is scraped. Look at the controller's pods.
        - alert: SampleSourceTicksDropped
          expr: (sum by (namespace, exported_namespace) (label_replace(increase(sample_source_events_total{outcome=~"failed|skipped"}[10m]) > 0 or last_over_time(sample_source_events_total{outcome=~"failed|skipped"}[10m]) - last_over_time(sample_source_events_total{outcome=~"failed|skipped"}[1h] offset 10m) >= 0 or last_over_time(sample_source_events_total{outcome=~"failed|skipped"}[10m]), "namespace", "$1", "exported_namespace", "(.+)"))) > 0
          labels:
            severity: warning
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: Ticks were given up or skipped.
            description: The Warning Events in {{ or $labels.exported_namespace $labels.namespace }} name the sources and the times.
        - alert: SampleSourceNotReady
          expr: (sum by (namespace) (sample_source_sources_not_ready)) > 0
          for: 15m
          labels:
            severity: warning
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: Some SampleSources are not Ready, and send nothing.
            description: 'Sources not Ready: {{ $value }}. "kubectl get samplesources -A" gives the reasons.'
        - alert: SampleSourceNotDelivering
          expr: (sum by (namespace) (sample_source_sources_not_delivering)) > 0
          for: 2m
          labels:
            severity: warning
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: Some SampleSources cannot deliver their ticks, and may soon drop them.
            description: 'Sources not delivering: {{ $value }}. "kubectl samplesource status -A" gives the reasons.'
        - alert: SampleSourceTicksLate
          expr: (histogram_quantile(0.99, sum by (namespace, le) (rate(sample_source_lateness_seconds_bucket[5m])))) > 1
          for: 10m
          labels:
            severity: warning
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: Over 1% of ticks start more than a second late.
            description: Look for a failing sink, or for a replica that is short of CPU.
        - alert: SampleSourceReplicaOverloaded
          expr: (rate(process_cpu_seconds_total[5m]) and on (job, instance) sample_source_buckets_held) > 0.85
          for: 10m
          labels:
            severity: warning
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: A replica uses nearly all of the one core that it can use.
            description: '{{ $labels.pod }} has no room to clear a backlog. Add a replica.'
        - alert: SampleSourceReconcilesFailing
          expr: (sum by (namespace) (rate(sample_source_reconciles_total{result="error"}[5m]))) > 0
          for: 10m
          labels:
            severity: warning
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: Reconciles keep failing.
            description: The log lines with "msg":"will retry" give the cause.
        - alert: SampleSourceRunMissed
          expr: (time() - ((max by (namespace, exported_namespace, name) (label_replace(sample_source_job_failing_since_timestamp_seconds, "namespace", "$1", "exported_namespace", "(.+)")) or max by (namespace, exported_namespace, name) (label_replace(last_over_time(sample_source_job_failing_since_timestamp_seconds[5m]), "namespace", "$1", "exported_namespace", "(.+)"))) > 0) unless (max by (namespace, exported_namespace, name) (label_replace(sample_source_job_given_up_timestamp_seconds, "namespace", "$1", "exported_namespace", "(.+)")) or max by (namespace, exported_namespace, name) (label_replace(last_over_time(sample_source_job_given_up_timestamp_seconds[5m]), "namespace", "$1", "exported_namespace", "(.+)"))) > 0) > 900
          labels:
            severity: critical
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: A run has been failing, or unable to start, for 15 minutes.
            description: '{{ if eq $labels.name "_other" }}Too many jobs are in trouble to name each. Run "kubectl samplesource status -A".{{ else }}Run "kubectl -n {{ or $labels.exported_namespace $labels.namespace }} describe samplesource {{ $labels.name }}".{{ end }}'
        - alert: SampleSourceRunFailed
          expr: (sgn((max by (namespace, exported_namespace, name) (label_replace(sample_source_job_given_up_timestamp_seconds, "namespace", "$1", "exported_namespace", "(.+)")) or max by (namespace, exported_namespace, name) (label_replace(last_over_time(sample_source_job_given_up_timestamp_seconds[5m]), "namespace", "$1", "exported_namespace", "(.+)"))) > 0 or sum by (namespace, exported_namespace, name) (label_replace(increase(sample_source_source_events_total{outcome!="sent"}[10m]) > 0 or last_over_time(sample_source_source_events_total{outcome!="sent"}[10m]) - last_over_time(sample_source_source_events_total{outcome!="sent"}[1h] offset 10m) >= 0 or last_over_time(sample_source_source_events_total{outcome!="sent"}[10m]), "namespace", "$1", "exported_namespace", "(.+)")))) > 0
          labels:
            severity: critical
            namespace: '{{ or $labels.namespace "knative-samples" }}'
          annotations:
            summary: A run was given up, skipped or sent to the dead-letter sink.
            description: '{{ if eq $labels.name "_other" }}Too many jobs are in trouble to name each. Run "kubectl samplesource status -A".{{ else }}Run "kubectl -n {{ or $labels.exported_namespace $labels.namespace }} describe samplesource {{ $labels.name }}".{{ end }}'
