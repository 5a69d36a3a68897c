package main

type pokerCommands struct{}
