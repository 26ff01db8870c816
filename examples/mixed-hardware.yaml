# A fleet of old and new meters. With no files listed, it is synthetic.
#   npm start -- run --scenario examples/mixed-hardware.yaml
meters: 60
classes:
  - name: old
    share: 0.7
    budget: 32KiB
    profile: 15mW,5MFLOPS
  - name: new
    share: 0.3
    budget: 256KiB
    profile: microcontroller
