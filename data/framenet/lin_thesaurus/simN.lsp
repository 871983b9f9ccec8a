(Lisbon (desc 100.0) (sims
Paris	0.256
))
(Paris (desc 100.0) (sims
Lisbon	0.256
))
(bakery (desc 100.0) (sims
market	0.232
stall	0.176
store	0.12
))
(bread (desc 100.0) (sims
cake	0.256
pie	0.192
cheese	0.128
))
(broth (desc 100.0) (sims
rice	0.24
stew	0.184
soup	0.128
))
(cake (desc 100.0) (sims
bread	0.256
pie	0.248
cheese	0.184
pastry	0.12
))
(cheese (desc 100.0) (sims
pie	0.24
pastry	0.232
cake	0.184
bread	0.128
))
("guest house" (desc 100.0) (sims
tavern	0.248
inn	0.192
))
(inn (desc 100.0) (sims
tavern	0.256
"guest house"	0.192
))
(market (desc 100.0) (sims
stall	0.24
bakery	0.232
store	0.184
shop	0.128
))
(pastry (desc 100.0) (sims
cheese	0.232
pie	0.176
cake	0.12
))
(pie (desc 100.0) (sims
cake	0.248
cheese	0.24
bread	0.192
pastry	0.176
))
(rice (desc 100.0) (sims
stew	0.248
broth	0.24
soup	0.192
))
(shop (desc 100.0) (sims
store	0.256
stall	0.192
market	0.128
))
(soup (desc 100.0) (sims
stew	0.256
rice	0.192
broth	0.128
))
(stall (desc 100.0) (sims
store	0.248
market	0.24
shop	0.192
bakery	0.176
))
(stew (desc 100.0) (sims
soup	0.256
rice	0.248
broth	0.184
))
(store (desc 100.0) (sims
shop	0.256
stall	0.248
market	0.184
bakery	0.12
))
(tavern (desc 100.0) (sims
inn	0.256
"guest house"	0.248
))
