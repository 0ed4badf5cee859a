# Made-up orders for a Broker, as JSON. The random values come from the event's id, so a repeat has the same body.
apiVersion: samples.knative.dev/v1alpha1
kind: SampleSource
metadata:
  name: orders
spec:
  interval: 1s
  eventType: com.example.order.created
  eventSubject: 'orders/{{sequence}}'
  messageTemplate: |
    {
      "orderId": "{{uuid}}",
      "customer": "{{fake "person.fullName"}}",
      "product": "{{pick "keyboard" "monitor" "webcam"}}",
      "quantity": {{randInt 1 6}},
      "placedAt": "{{time}}"
    }
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: default
