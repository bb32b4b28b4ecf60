port: 80
nodePort: 30080
admin: false
