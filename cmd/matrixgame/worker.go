package main

type clusterCommands struct{}
