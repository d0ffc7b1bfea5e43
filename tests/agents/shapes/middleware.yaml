agent: {context: {domain: "@home.test"}}
